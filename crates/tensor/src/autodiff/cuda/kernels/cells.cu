// One step of each recurrent cell and its derivatives, with a thread for each unit of each sequence. The layouts are
// those of cpu/cells.rs.

// By their gates.
enum Cell { ELMAN = 1, GRU = 3, LSTM = 4 };

HELPER size row_at(const unsigned *members, const size *bounds, size member, size time, size reversed) {
    size sequence = members[2 * member + 1];
    return reversed ? bounds[sequence + 1] - 1 - time : bounds[sequence] + time;
}

KERNEL(step, float *states, float *before, float *after, float *all_kept, const float *inputs, const float *products,
       const unsigned *members, const size *bounds, size cell, size hidden, size time, size reversed, size going) {
    size parts = cell == LSTM ? 2 : 1;
    EACH(i, going * hidden) {
        size member = i / hidden, unit = i % hidden, row = row_at(members, bounds, member, time, reversed);
        const float *x = inputs + row * cell * hidden + unit, *h = products + member * cell * hidden + unit;
        float *state = states + member * parts * hidden + unit, *kept = all_kept + row * 4 * hidden + unit;
        auto sum = [&](size gate) { return x[gate * hidden] + h[gate * hidden]; };
        for (size part = 0; part < parts; part++) before[(row * parts + part) * hidden + unit] = state[part * hidden];
        if (cell == ELMAN) {
            state[0] = tanhf(sum(0));
        } else if (cell == GRU) {
            float reset = kept[0] = sigmoid(sum(0)), change = kept[hidden] = sigmoid(sum(1));
            float product = kept[3 * hidden] = h[2 * hidden];
            float candidate = kept[2 * hidden] = tanhf(x[2 * hidden] + reset * product);
            state[0] = candidate + change * (state[0] - candidate);
        } else {
            float input = sigmoid(sum(0)), forget = sigmoid(sum(1)), candidate = tanhf(sum(2)), output = sigmoid(sum(3));
            float memory = state[hidden] = forget * state[hidden] + input * candidate;
            state[0] = output * tanhf(memory);
            kept[0] = input, kept[hidden] = forget, kept[2 * hidden] = candidate, kept[3 * hidden] = output;
        }
        for (size part = 0; part < parts; part++) after[(row * parts + part) * hidden + unit] = state[part * hidden];
    }
}

// The derivatives of the two functions, from their values.
HELPER float sigmoid_slope(float y) { return y - y * y; }
HELPER float tanh_slope(float y) { return 1 - y * y; }

// `errors` are this time's rows of `d_products`, side by side for the product that follows.
KERNEL(step_back, float *carried, float *d_inputs, float *d_products, float *errors, const float *dy,
       const float *before, const float *after, const float *all_kept, const unsigned *members, const size *bounds,
       size cell, size hidden, size time, size reversed, size going) {
    size width = cell == LSTM ? 2 * hidden : hidden;
    EACH(i, going * hidden) {
        size member = i / hidden, unit = i % hidden, row = row_at(members, bounds, member, time, reversed);
        size at = row * width + unit;
        const float *kept = all_kept + row * 4 * hidden + unit;
        float *slope = carried + member * width + unit, d = slope[0] + dy[at];
        auto set = [&](size gate, float error, float through) {
            size place = gate * hidden + unit;
            d_inputs[row * cell * hidden + place] = error;
            d_products[row * cell * hidden + place] = errors[member * cell * hidden + place] = error * through;
        };
        if (cell == ELMAN) {
            set(0, d * tanh_slope(after[at]), 1);
            slope[0] = 0;
        } else if (cell == GRU) {
            float reset = kept[0], change = kept[hidden], candidate = kept[2 * hidden], product = kept[3 * hidden];
            float d_candidate = d * (1 - change) * tanh_slope(candidate);
            set(0, d_candidate * product * sigmoid_slope(reset), 1);
            set(1, d * (before[at] - candidate) * sigmoid_slope(change), 1);
            set(2, d_candidate, reset);
            slope[0] = d * change;
        } else {
            float input = kept[0], forget = kept[hidden], candidate = kept[2 * hidden], output = kept[3 * hidden];
            float squashed = tanhf(after[at + hidden]), earlier = before[at + hidden];
            float d_memory = d * output * tanh_slope(squashed) + slope[hidden] + dy[at + hidden];
            set(0, d_memory * candidate * sigmoid_slope(input), 1);
            set(1, d_memory * earlier * sigmoid_slope(forget), 1);
            set(2, d_memory * input * tanh_slope(candidate), 1);
            set(3, d * squashed * sigmoid_slope(output), 1);
            slope[0] = 0, slope[hidden] = d_memory * forget;
        }
    }
}
