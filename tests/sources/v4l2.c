/* Preloaded, it makes a plain file answer as a V4L2 camera. The file's pages are the buffers, so
 * they are really mapped and unmapped. It lists what it is asked for on stderr, and is unplugged
 * after FRAMES frames. With JPEG_BYTES, it also offers MJPEG, and each buffer holds such a picture. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { BUFFERS = 32, BUFFER_BYTES = 1 << 18, FRAMES = 40 };
static struct v4l2_pix_format format = {.width = 64, .height = 48};
static unsigned sent;

static unsigned frame_bytes(void) {
    return format.pixelformat == V4L2_PIX_FMT_MJPEG ? (unsigned)atoi(getenv("JPEG_BYTES"))
                                                    : format.width * format.height * 2;
}

static int set_format(struct v4l2_pix_format *asked) {
    if (asked->pixelformat != V4L2_PIX_FMT_MJPEG || !getenv("JPEG_BYTES"))
        asked->pixelformat = V4L2_PIX_FMT_YUYV;
    asked->field = V4L2_FIELD_NONE;
    format = *asked;
    return 0;
}

static int dequeue(struct v4l2_buffer *buffer) {
    struct timespec now;
    if (sent == FRAMES)
        return errno = ENODEV, -1;
    usleep(20000);
    clock_gettime(CLOCK_MONOTONIC, &now);
    buffer->index = sent++ % BUFFERS;
    buffer->bytesused = frame_bytes();
    buffer->timestamp = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return 0;
}

int ioctl(int descriptor, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *data = va_arg(arguments, void *);
    struct v4l2_buffer *buffer = data;
    struct v4l2_captureparm *capture = &((struct v4l2_streamparm *)data)->parm.capture;
    va_end(arguments);
    if (_IOC_TYPE(request) != 'V')
        return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(descriptor, request, data);
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)data)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_G_FMT:
        ((struct v4l2_format *)data)->fmt.pix = format;
        return 0;
    case VIDIOC_S_FMT:
        return set_format(&((struct v4l2_format *)data)->fmt.pix);
    case VIDIOC_G_PARM:
        *capture = (struct v4l2_captureparm){V4L2_CAP_TIMEPERFRAME, .timeperframe = {1, 50}};
        return 0;
    case VIDIOC_S_PARM:
        fprintf(stderr, "rate %u\n", capture->timeperframe.denominator);
        return 0;
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)data)->count = BUFFERS;
        return 0;
    case VIDIOC_QUERYBUF:
        buffer->length = BUFFER_BYTES;
        buffer->m.offset = buffer->index * BUFFER_BYTES;
        return 0;
    case VIDIOC_STREAMON:
        fprintf(stderr, "streams %.4s %ux%u\n", (char *)&format.pixelformat, format.width, format.height);
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(buffer);
    default:
        return 0;
    }
}
