"""coopd: says whether an access-control camera got a usable face, and if not, why."""
