/* All of the SQL tables as one SQLite file. It is not among sm_writers, since the library does without
 * SQLite. */
#ifndef SM_SQL_EXPORT_H
#define SM_SQL_EXPORT_H

#include "write/writer.h"

/* Its job needs only the query, the output and the notes. The dataset was loaded with the options below. */
extern const sm_writer sm_writer_sqlite;

/* Asks for all that the tables show, and no secrets. */
void sm_sqlite_load_options(sm_load_options *options);

#endif
