/* probe SEED W METHOD...: multiplies a random region, then adds another product to it, and prints checksums. */
#include <stdio.h>
#include <stdlib.h>

#include <gf_complete.h>
#include <gf_method.h>
#include <gf_rand.h>

int main(int argc, char **argv) {
  gf_t gf;
  int w = atoi(argv[2]), size = 1024 * (w % 4 ? w : 4);
  unsigned char *source = aligned_alloc(64, size), *product = aligned_alloc(64, size);
  if (!create_gf_from_argv(&gf, w, argc, argv, 3)) {
    gf_error();
    return 1;
  }
  MOA_Seed(atoi(argv[1]));
  MOA_Fill_Random_Region(product, size);
  for (int add = 0; add < 2; add++) {
    uint64_t wide[2];
    unsigned sum = 0;
    MOA_Fill_Random_Region(source, size);
    MOA_Random_128(wide);
    if (w == 128)
      gf.multiply_region.w128(&gf, source, product, wide, size, add);
    else if (w == 64)
      gf.multiply_region.w64(&gf, source, product, wide[0], size, add);
    else
      gf.multiply_region.w32(&gf, source, product, MOA_Random_W(w, 0), size, add);
    for (int i = 0; i < size; i++) sum = sum * 16777619u + product[i];
    printf("%08x\n", sum);
  }
  return 0;
}
