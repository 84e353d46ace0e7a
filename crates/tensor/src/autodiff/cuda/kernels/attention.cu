// Attention. A row has `heads` blocks: of `depth` for queries, keys and values, and of `longest` for weights.

// The segment that a row is in.
HELPER size owner(const size *bounds, size count, size row) {
    size low = 0;
    while (count - low > 1) {
        size middle = (low + count) / 2;
        if (bounds[middle] <= row) low = middle;
        else count = middle;
    }
    return low;
}

HELPER float dot(const float *a, const float *b, size len) {
    float sum = 0;
    if (len % 4 == 0) {
        // Neighbouring threads read different rows, so fewer and wider reads are what counts.
        struct alignas(16) Four { float at[4]; };
        for (int i = 0; i < len / 4; i++) {
            Four left = ((const Four *)a)[i], right = ((const Four *)b)[i];
            for (int lane = 0; lane < 4; lane++) sum += left.at[lane] * right.at[lane];
        }
    } else {
        for (int i = 0; i < len; i++) sum += a[i] * b[i];
    }
    return sum;
}

KERNEL(add_scores, float *scores, size adds, const float *queries, const float *keys, const size *query_bounds,
       const size *key_bounds, size pairs, size heads, size depth, size longest, size len) {
    EACH(i, len) {
        size block = i / longest, pair = owner(query_bounds, pairs, block / heads), key = key_bounds[pair] + i % longest;
        bool is_there = key < key_bounds[pair + 1];
        put(scores + i, adds, is_there ? dot(queries + block * depth, keys + (key * heads + block % heads) * depth, depth) : 0);
    }
}

// Each query gains a weighted sum of its pair's keys, or `by_key` each key one of its queries.
KERNEL(add_weighted, float *sums, size adds, const float *weights, const float *values, const size *query_bounds,
       const size *key_bounds, size pairs, size heads, size depth, size longest, size len, size by_key) {
    size width = heads * depth;
    EACH(i, len) {
        size row = i / width, column = i % width, head = column / depth;
        size pair = owner(by_key ? key_bounds : query_bounds, pairs, row);
        const size *others = (by_key ? query_bounds : key_bounds) + pair;
        const float *weight = weights + ((by_key ? others[0] : row) * heads + head) * longest;
        if (by_key) weight += row - key_bounds[pair];
        float sum = 0;
        for (size other = others[0], end = others[1]; other < end; other++, weight += by_key ? heads * longest : 1) {
            sum += *weight * values[other * width + column];
        }
        put(sums + i, adds, sum);
    }
}

KERNEL(weigh, float *y, const float *scores, float factor, const size *query_bounds, const size *key_bounds, size pairs,
       size heads, size longest, size is_causal) {
    size start = blockIdx.x * longest, row = blockIdx.x / heads, pair = owner(query_bounds, pairs, row);
    size seen = is_causal ? row - query_bounds[pair] + 1 : key_bounds[pair + 1] - key_bounds[pair];
    float total = log_total(scores + start, seen, factor);
    SHARE(i, longest) y[start + i] = i < seen ? expf(factor * scores[start + i] - total) : 0;
}

KERNEL(add_weight_slopes, float *dx, size adds, const float *y, const float *dy, float factor, size longest) {
    size start = blockIdx.x * longest;
    float mean = 0;
    SHARE(i, longest) mean += y[start + i] * dy[start + i];
    mean = all_sum(mean);
    SHARE(i, longest) put(dx + start + i, adds, factor * y[start + i] * (dy[start + i] - mean));
}

KERNEL(look_up, float *y, float *weights, float *looks, const float *queries, const float *keys, const float *values,
       const unsigned *slots, const unsigned *spans, const float *bias, float factor, size heads, size depth,
       size longest) {
    size block = blockIdx.x, row = block / heads, head = block % heads, seen = spans[2 * row + 1];
    slots += spans[2 * row];
    weights += block * longest;
    SHARE(i, seen) {
        float product = dot(queries + block * depth, keys + (slots[i] * heads + head) * depth, depth);
        weights[i] = factor * product + (bias ? bias[i * heads + head] : 0);
    }
    float total = log_total(weights, seen, 1);
    SHARE(i, seen) {
        weights[i] = expf(weights[i] - total);
        if (looks) atomicAdd(looks + row * longest + i, weights[i]);
    }
    __syncthreads();
    SHARE(column, depth) {
        float sum = 0;
        for (int i = 0; i < seen; i++) sum += weights[i] * values[(slots[i] * heads + head) * depth + column];
        y[block * depth + column] = sum;
    }
}
