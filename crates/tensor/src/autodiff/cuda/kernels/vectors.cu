// Kernels in which each thread works alone. backend.rs says what each is for.

// A blank tensor is written and not added to, which saves clearing it.
HELPER void put(float *to, size adds, float value) { *to = adds ? *to + value : value; }

HELPER float sigmoid(float x) { return 1 / (1 + expf(-x)); }

KERNEL(blend, float *to, const float *a, float of_a, const float *b, float of_b, size len) {
    EACH(i, len) to[i] = (a ? of_a * a[i] : 0) + of_b * b[i];
}

KERNEL(add_products, float *to, size adds, const float *a, const float *b, size len) {
    EACH(i, len) put(to + i, adds, a[i] * b[i]);
}

enum Function { TANH, SIGMOID, RELU, SWISH, GELU, GELU_TANH, LOG };

// GELU's approximation is x times the sigmoid of this.
HELPER float gelu_inner(float x) { return x * (1.595769f + 0.0713548f * x * x); }

KERNEL(apply, float *y, const float *all, size function, float least, size len) {
    EACH(i, len) {
        float x = all[i];
        switch (function) {
            case TANH: y[i] = tanhf(x); break;
            case SIGMOID: y[i] = sigmoid(x); break;
            case RELU: y[i] = fmaxf(x, 0); break;
            case SWISH: y[i] = x * sigmoid(x); break;
            case GELU: y[i] = 0.5f * x * erfcf(-0.70710678f * x); break;
            case GELU_TANH: y[i] = x * sigmoid(gelu_inner(x)); break;
            case LOG: y[i] = logf(least + x); break;
        }
    }
}

// Of x times the sigmoid of something whose own slope is `rise`.
HELPER float gated_slope(float x, float inner, float rise) {
    float gate = sigmoid(inner);
    return gate + x * rise * gate * (1 - gate);
}

KERNEL(add_slopes, float *dx, size adds, const float *x, const float *y, const float *dy, size function, float least,
       size len) {
    EACH(i, len) {
        float slope;
        switch (function) {
            case TANH: slope = 1 - y[i] * y[i]; break;
            case SIGMOID: slope = y[i] * (1 - y[i]); break;
            case RELU: slope = y[i] > 0; break;
            case SWISH: slope = gated_slope(x[i], x[i], 1); break;
            case LOG: slope = 1 / (least + x[i]); break;
            default: slope = gated_slope(x[i], gelu_inner(x[i]), 1.595769f + 0.2140644f * x[i] * x[i]);
        }
        put(dx + i, adds, slope * dy[i]);
    }
}

// The same mask as the CPU's.
KERNEL(add_kept, float *to, size adds, const float *from, float chance, size seed, size len) {
    unsigned threshold = chance * 4294967295.0;
    EACH(i, len) {
        unsigned hash = (unsigned)seed ^ (unsigned)i * 0x9e3779b9u;
        hash = (hash ^ hash >> 16) * 0x85ebca6bu;
        hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
        put(to + i, adds, hash < threshold ? 0 : from[i] / (1 - chance));
    }
}

KERNEL(add_rows, float *total, const float *rows, const float *factors, size height, size width, size run) {
    EACH(i, (height + run - 1) / run * width) {
        size first = i / width * run, column = i % width;
        float sum = 0;
        for (size row = first; row < first + run && row < height; row++) {
            sum += rows[row * width + column] * (factors ? factors[row * width + column] : 1);
        }
        atomicAdd(total + column, sum);
    }
}

KERNEL(scatter, float *to, const float *from, const unsigned *pairs, size side, const float *factors, size count,
       size width, size run) {
    EACH(i, (count + run - 1) / run * width) {
        size first = i / width * run, end = first + run < count ? first + run : count, column = i % width;
        float sum = 0;
        for (size term = first; term < end; term++) {
            size row = pairs[2 * term + side];
            sum += from[pairs[2 * term + 1 - side] * width + column] * (factors ? factors[term] : 1);
            if (term + 1 == end || pairs[2 * term + 2 + side] != row) {
                atomicAdd(to + row * width + column, sum);
                sum = 0;
            }
        }
    }
}

KERNEL(move_block, float *to, size adds, size to_start, size to_step, const float *from, size from_start,
       size from_step, size width, size len) {
    EACH(i, len) {
        size row = i / width, column = i % width;
        put(to + to_start + row * to_step + column, adds, from[from_start + row * from_step + column]);
    }
}

KERNEL(place_rows, float *to, const float *from, const unsigned *slots, size width, size len) {
    EACH(i, len) to[slots[i / width] * width + i % width] = from[i];
}

struct Parameters {
    float *weights, *slopes, *means, *squares;
    size len;
};

KERNEL(update, const Parameters *all, size is_adam, float scale, float rate, float kept, float first, float second) {
    Parameters own = all[blockIdx.x];
    SHARE(i, own.len) {
        float step = scale * own.slopes[i];
        own.slopes[i] = 0;
        if (is_adam) {
            float mean = own.means[i] = first * own.means[i] + (1 - first) * step;
            float square = own.squares[i] = second * own.squares[i] + (1 - second) * step * step;
            step = mean / (sqrtf(square) + 1e-8f);
        }
        own.weights[i] = kept * own.weights[i] - rate * step;
    }
}
