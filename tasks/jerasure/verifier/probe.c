/* probe K M W LOST...: encodes standard input in two codes, and then recovers the lost devices. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jerasure.h>
#include <jerasure/cauchy.h>
#include <jerasure/reed_sol.h>

enum { SIZE = 1024, PACKET = 16 };

static void show(char **devices, int count) {
  for (int i = 0; i < count; i++) {
    unsigned sum = 0;
    for (int j = 0; j < SIZE; j++) sum = sum * 16777619u + (unsigned char)devices[i][j];
    printf("%08x%c", sum, i + 1 < count ? ' ' : '\n');
  }
}

int main(int argc, char **argv) {
  int k = atoi(argv[1]), m = atoi(argv[2]), w = atoi(argv[3]), lost[16], count = 0;
  char *devices[32];
  for (int i = 4; i < argc; i++) lost[count++] = atoi(argv[i]);
  lost[count] = -1;
  for (int i = 0; i < k + m; i++) devices[i] = calloc(SIZE, 1);
  for (int i = 0; i < k; i++)
    if (fread(devices[i], 1, SIZE, stdin) != SIZE) return 1;

  int *matrix = reed_sol_vandermonde_coding_matrix(k, m, w);
  jerasure_matrix_encode(k, m, w, matrix, devices, devices + k, SIZE);
  show(devices + k, m);
  for (int i = 0; i < count; i++) memset(devices[lost[i]], 0, SIZE);
  if (jerasure_matrix_decode(k, m, w, matrix, 1, lost, devices, devices + k, SIZE)) return 2;
  show(devices, k + m);

  int *bits = jerasure_matrix_to_bitmatrix(k, m, w, cauchy_good_general_coding_matrix(k, m, w)), steps = 0;
  int **schedule = jerasure_smart_bitmatrix_to_schedule(k, m, w, bits);
  while (schedule[steps][0] >= 0) steps++;
  printf("%d\n", steps);
  jerasure_schedule_encode(k, m, w, schedule, devices, devices + k, SIZE, PACKET);
  show(devices + k, m);
  for (int i = 0; i < count; i++) memset(devices[lost[i]], 0, SIZE);
  if (jerasure_schedule_decode_lazy(k, m, w, bits, lost, devices, devices + k, SIZE, PACKET, 1)) return 3;
  show(devices, k + m);
  return 0;
}
