/* Runs the steps on its standard input, and prints a line for each snapshot read. A second `begin` nests. */
#include <lmdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(int status) {
  if (status && status != MDB_NOTFOUND) {
    fprintf(stderr, "%s\n", mdb_strerror(status));
    exit(1);
  }
}

static void list(MDB_txn *reader, MDB_dbi table) {
  MDB_cursor *cursor;
  MDB_val key, value;
  check(mdb_cursor_open(reader, table, &cursor));
  while (!mdb_cursor_get(cursor, &key, &value, MDB_NEXT))
    printf("%.*s=%.*s ", (int)key.mv_size, (char *)key.mv_data, (int)value.mv_size, (char *)value.mv_data);
  putchar('\n');
  mdb_cursor_close(cursor);
}

int main(int argc, char **argv) {
  MDB_env *env;
  MDB_txn *writers[3] = {NULL}, *readers[READERS];
  MDB_dbi table;
  int depth = 0;
  char verb[16], first[16], second[8192];

  check(mdb_env_create(&env));
  check(mdb_env_set_mapsize(env, 64 << 20));
  check(mdb_env_open(env, argv[1], MDB_NOTLS | MDB_NOSYNC, 0600));
  check(mdb_txn_begin(env, NULL, 0, &writers[1]));
  check(mdb_dbi_open(writers[1], NULL, 0, &table));
  check(mdb_txn_commit(writers[1]));
  for (int i = 0; i < READERS; i++) check(mdb_txn_begin(env, NULL, MDB_RDONLY, &readers[i]));

  while (scanf("%15s %15s %8191s", verb, first, second) == 3) {
    MDB_val key = {strlen(first), first}, value = {strlen(second), second};
    if (!strcmp(verb, "begin")) {
      check(mdb_txn_begin(env, writers[depth], 0, &writers[depth + 1]));
      depth++;
    }
    if (!strcmp(verb, "put")) check(mdb_put(writers[depth], table, &key, &value, 0));
    if (!strcmp(verb, "delete")) check(mdb_del(writers[depth], table, &key, NULL));
    if (!strcmp(verb, "commit")) check(mdb_txn_commit(writers[depth--]));
    if (!strcmp(verb, "abort")) mdb_txn_abort(writers[depth--]);
    if (!strcmp(verb, "read")) {
      MDB_txn *reader = readers[atoi(first)];
      list(reader, table);
      mdb_txn_reset(reader);
      check(mdb_txn_renew(reader));
    }
  }
  for (int i = 0; i < READERS; i++) mdb_txn_abort(readers[i]);
  mdb_env_close(env);
  return 0;
}
