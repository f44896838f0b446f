/* handover.c: see handover.h. */
#include "daemon/query/handover.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

struct parcel {
    struct msghdr message;
    struct iovec text;
    char byte;
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))];
};

static struct msghdr *parcel_begin(struct parcel *parcel)
{
    *parcel = (struct parcel){.text = {&parcel->byte, 1},
                              .message = {.msg_iov = &parcel->text,
                                          .msg_iovlen = 1,
                                          .msg_control = parcel->rights,
                                          .msg_controllen = sizeof parcel->rights}};
    return &parcel->message;
}

int handover_send(int channel, int fd)
{
    struct parcel parcel;
    struct msghdr *message = parcel_begin(&parcel);
    struct cmsghdr *rights = CMSG_FIRSTHDR(message);
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    return sendmsg(channel, message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int handover_receive(int channel)
{
    struct parcel parcel;
    int fd = -1;
    if (recvmsg(channel, parcel_begin(&parcel), 0) > 0 && CMSG_FIRSTHDR(&parcel.message))
        memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&parcel.message)), sizeof fd);
    return fd;
}
