/* Finding and opening CUDA cards. A build without the toolkit has none, and says so. */
#ifndef DEVICES_CUDA_CARDS_H
#define DEVICES_CUDA_CARDS_H

#include "devices/discovery.h"

/* Puts the cards into an empty inventory, in bus order and without their sites, or leaves a
 * note. */
void cuda_list_cards(enum discovery_depth depth, double deadline, struct inventory *inventory);

/* Opens cuda:`number`. */
status cuda_open(int number, double deadline, struct device **device, struct error *error);

#endif
