/* NCCL's settings for a process whose ranks are all on one machine. */
#ifndef DEVICES_LINK_NCCL_ENVIRONMENT_H
#define DEVICES_LINK_NCCL_ENVIRONMENT_H

/* Keeps NCCL's sockets on loopback, by setting variables that the user has set neither in the
 * environment nor in NCCL's configuration files. Must come before NCCL's first call. */
void nccl_set_defaults(void);

#endif
