/* The core's training and prediction in plain C: the same features and the same exact sums. */
#include "pump_driver.h"

/* G's upper triangle, and C. Neither has the core's guard bits. */
extern int64_t gram[pump_FEATURES][pump_FEATURES], cross[pump_OUTPUTS][pump_FEATURES];

void train_in_software(const int16_t *words);
void solve_in_software(void);
/* Returns the class. */
unsigned predict_in_software(const int16_t *inputs);
