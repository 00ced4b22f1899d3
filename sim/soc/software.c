#include "software.h"

/* The test writes it from the design: hidden_weights, biases, activations, ACTIVATION_SHIFT and RIDGE. */
#include "hidden_layer.h"

enum { N = pump_FEATURES, ACTIVATION_COUNT = sizeof activations / sizeof *activations };

int64_t gram[N][N], cross[pump_OUTPUTS][N];
static int32_t weights[pump_OUTPUTS][N];

static void compute_features(const int16_t *inputs, int32_t *features) {
    for (int node = 0; node < N; node++) {
        int32_t sum = biases[node];
        for (int input = 0; input < pump_INPUTS; input++) sum += hidden_weights[node * pump_INPUTS + input] * inputs[input];
        sum = (sum >> ACTIVATION_SHIFT) + ACTIVATION_COUNT / 2;
        features[node] = activations[sum < 0 ? 0 : sum < ACTIVATION_COUNT ? sum : ACTIVATION_COUNT - 1];
    }
}

void train_in_software(const int16_t *words) {
    int32_t features[N];
    compute_features(words, features);
    for (int row = 0; row < N; row++) {
        for (int column = row; column < N; column++) gram[row][column] += features[row] * features[column];
        cross[words[pump_INPUTS]][row] += features[row];
    }
}

/* Gaussian elimination on the upper triangle, in single precision: the fastest way on this processor that
 * needs no analysis of word widths. */
void solve_in_software(void) {
    float system[N][N + pump_OUTPUTS], trace = 0;
    for (int row = 0; row < N; row++) {
        for (int column = row; column < N; column++) system[row][column] = (float)gram[row][column];
        for (int output = 0; output < pump_OUTPUTS; output++) system[row][N + output] = (float)cross[output][row];
        trace += system[row][row];
    }
    for (int row = 0; row < N; row++) system[row][row] += trace * (RIDGE / N);
    for (int pivot = 0; pivot < N; pivot++)
        for (int row = pivot + 1; row < N; row++) {
            const float factor = system[pivot][row] / system[pivot][pivot];
            for (int column = row; column < N + pump_OUTPUTS; column++) system[row][column] -= factor * system[pivot][column];
        }
    for (int output = 0; output < pump_OUTPUTS; output++)
        for (int row = N - 1; row >= 0; row--) {
            float sum = system[row][N + output];
            for (int column = row + 1; column < N; column++) sum -= system[row][column] * system[column][N + output];
            system[row][N + output] = sum / system[row][row];
            /* With 16 fraction bits, a prediction's sum fits 32 bits. */
            weights[output][row] = (int32_t)(system[row][N + output] * (float)(1 << (pump_FEATURE_FRACTION + 16)));
        }
}

unsigned predict_in_software(const int16_t *inputs) {
    int32_t features[N], best_sum = INT32_MIN;
    unsigned best_class = 0;
    compute_features(inputs, features);
    for (unsigned output = 0; output < pump_OUTPUTS; output++) {
        int32_t sum = 0;
        for (int node = 0; node < N; node++) sum += weights[output][node] * features[node];
        if (sum > best_sum) best_sum = sum, best_class = output;
    }
    return best_class;
}
