// Kernels in which a block of threads works on one row or segment.

#define LOWEST -3.4e38f

HELPER float all_sum(float own) { return across(own, [](float a, float b) { return a + b; }); }

template <class T> HELPER T all_max(T own) { return across(own, [](T a, T b) { return a > b ? a : b; }); }

// Of the values times `factor`. Each thread reads only those that SHARE gives it.
HELPER float log_total(const float *values, size len, float factor) {
    float high = LOWEST, total = 0;
    SHARE(i, len) high = fmaxf(high, factor * values[i]);
    high = all_max(high);
    SHARE(i, len) total += expf(factor * values[i] - high);
    return high + logf(all_sum(total));
}

KERNEL(dots, float *y, const float *a, const float *b, const unsigned *pairs, size width) {
    size at = blockIdx.x;
    float sum = 0;
    SHARE(i, width) sum += a[pairs[2 * at] * width + i] * b[pairs[2 * at + 1] * width + i];
    sum = all_sum(sum);
    if (threadIdx.x == 0) y[at] = sum;
}

struct Stretch {
    const float *values;
    size len;
};

KERNEL(squares, float *sums, const Stretch *all) {
    Stretch own = all[blockIdx.x];
    float sum = 0;
    SHARE(i, own.len) sum += own.values[i] * own.values[i];
    sum = all_sum(sum);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

KERNEL(normalize, float *y, float *standard, float *scales, const float *x, const float *gain, const float *bias,
       float epsilon, size width) {
    size start = blockIdx.x * width;
    float mean = 0, spread = 0;
    if (bias) {
        SHARE(i, width) mean += x[start + i];
        mean = all_sum(mean) / width;
    }
    SHARE(i, width) spread += (x[start + i] - mean) * (x[start + i] - mean);
    float scale = 1 / sqrtf(all_sum(spread) / width + epsilon);
    if (threadIdx.x == 0) scales[blockIdx.x] = scale;
    SHARE(i, width) {
        float value = standard[start + i] = (x[start + i] - mean) * scale;
        y[start + i] = value * gain[i] + (bias ? bias[i] : 0);
    }
}

KERNEL(add_standard_slopes, float *dx, size adds, const float *standard, const float *scales, const float *dy,
       const float *gain, size is_centred, size width) {
    size start = blockIdx.x * width;
    float mean = 0, along = 0;
    SHARE(i, width) {
        mean += dy[start + i] * gain[i];
        along += dy[start + i] * gain[i] * standard[start + i];
    }
    mean = is_centred ? all_sum(mean) / width : 0;
    along = all_sum(along) / width;
    SHARE(i, width) {
        put(dx + start + i, adds, scales[blockIdx.x] * (dy[start + i] * gain[i] - mean - standard[start + i] * along));
    }
}

KERNEL(log_sum_exp, float *y, const float *x, const size *bounds) {
    size at = blockIdx.x;
    float total = log_total(x + bounds[at], bounds[at + 1] - bounds[at], 1);
    if (threadIdx.x == 0) y[at] = total;
}

KERNEL(add_shares, float *dx, size adds, const float *x, const float *y, const float *dy, const size *bounds) {
    size at = blockIdx.x, start = bounds[at], len = bounds[at + 1] - start;
    float total = y[at], slope = dy[at];
    SHARE(i, len) put(dx + start + i, adds, slope * expf(x[start + i] - total));
}

typedef unsigned long long Rank;

// In the order of the logits, and among equal ones with the first highest.
HELPER Rank rank_of(float logit, size index) {
    unsigned bits = __float_as_uint(logit);
    return (Rank)(bits >> 31 ? ~bits : bits | 1u << 31) << 32 | ~(unsigned)index;
}

HELPER Rank best_below(const float *logits, size width, Rank limit) {
    Rank best = 0;
    SHARE(i, width) {
        Rank rank = rank_of(logits[i], i);
        if (rank > best && rank < limit) best = rank;
    }
    return best;
}

// A row of `found` has the total, and then each leader's logit and index. Only a round's winner looks again.
KERNEL(leaders, float *found, const float *logits, size width, size count) {
    logits += blockIdx.x * width;
    found += blockIdx.x * (1 + 2 * count);
    Rank own = best_below(logits, width, ~0ull);
    for (size place = 0; place < count; place++) {
        Rank best = all_max(own);
        unsigned index = ~(unsigned)best;
        if (place == 0) {
            float high = logits[index], total = 0;
            SHARE(i, width) total += expf(logits[i] - high);
            total = all_sum(total);
            if (threadIdx.x == 0) found[0] = total;
        }
        if (own == best) {
            found[1 + 2 * place] = logits[index];
            found[2 + 2 * place] = index;
            own = best_below(logits, width, best);
        }
    }
}
