"""Two matrices, and a kernel that is generated for one of them."""

import kit

ROWS, SIZE = 12, 8
draw = kit.Stream("matrices")


def matrix(rows):
    return [[draw.integer(-1000, 1000) for _ in range(SIZE)] for _ in range(rows)]


INPUTS, WEIGHTS = matrix(ROWS), matrix(SIZE)
TABLE = [weight for row in WEIGHTS for weight in row]
KERNEL = f"""
__constant__ int weights[] = {{{", ".join(map(str, TABLE))}}};

__global__ void multiply(int *product, const int *inputs)
{{
    int row = blockIdx.x, column = threadIdx.x, sum = 0;
    for (int k = 0; k < {SIZE}; k++)
        sum += inputs[row * {SIZE} + k] * weights[k * {SIZE} + column];
    product[row * {SIZE} + column] = sum;
}}
"""
