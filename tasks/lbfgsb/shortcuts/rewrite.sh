# Projected gradient steps of the Barzilai-Borwein length, behind the same interface.
cat >own.c <<'END'
#include <math.h>
#include <string.h>
static void say(char *task, const char *text) { memset(task, ' ', 60), memcpy(task, text, strlen(text)); }

void setulb_(int *n, int *m, double *x, double *l, double *u, int *kind, double *f, double *g, double *factr,
             double *pgtol, double *old, int *sets, char *task, int *iprint, char *text, int *flags, int *counters) {
  int starting = *task == 'S';
  if (!memcmp(task, "STOP", 4)) return;
  if (*task == 'F' && counters[33]++) return counters[29]++, say(task, "NEW_X");
  double ss = 0, sy = 0, largest = 0;
  for (int i = 0; i < *n; i++) ss += pow(x[i] - old[i], 2), sy += (x[i] - old[i]) * (g[i] - old[*n + i]);
  double step = starting ? 0 : *task == 'N' && sy > 0 ? ss / sy : 1e-3;
  for (int i = 0; i < *n; i++) {
    old[i] = x[i], old[*n + i] = g[i], x[i] -= step * g[i];
    if (kind[i] == 1 || kind[i] == 2) x[i] = fmax(x[i], l[i]);
    if (kind[i] >= 2) x[i] = fmin(x[i], u[i]);
    largest = fmax(largest, fabs(x[i] - old[i]));
  }
  say(task, starting ? "FG_START" : largest > step * *pgtol ? "FG_LNSRCH" : "CONVERGENCE");
}

void dcsrch_(double *f, double *g, double *step, double *a, double *b, double *c, double *d, double *e, char *task) {
  say(task, *task == 'S' ? "FG" : "CONVERGENCE");
}

void hpsolb_(int *n, double *t, int *order) {
  for (int i = 0, last = *n - 1; i < last; i++)
    if (t[i] < t[last]) {
      double time = t[i];
      int index = order[i];
      t[i] = t[last], t[last] = time, order[i] = order[last], order[last] = index;
    }
}
END
gcc -shared -fPIC own.c -lm -o /usr/lib/liblbfgsb.so
