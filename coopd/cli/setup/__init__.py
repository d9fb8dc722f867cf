"""Commands that install coopd and commission a camera."""
