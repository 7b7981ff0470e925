/* Taking apart a PHP function's name, as Xdebug, XHProf or Excimer spell it. */
#ifndef SM_TRANSFORM_PHP_SPELLING_H
#define SM_TRANSFORM_PHP_SPELLING_H

#include <stdint.h>

#include "base/slice.h"

typedef enum sm_php_kind {
    SM_PHP_FOREIGN,  /* no PHP profiler writes such a name */
    SM_PHP_FUNCTION, /* strlen, php::strlen, A->f, A::f, call_user_func:{/f.php:20} */
    SM_PHP_CLOSURE,  /* Ns\{closure}, A->{closure:/f.php:8-9}, {closure:/f.php(8)}, {closure:A::f():8} */
    SM_PHP_MAIN,     /* {main}, main() */
    SM_PHP_INCLUDE,  /* require, require::/f.php, {require:/f.php}, load::d/f.php, run_init::d/f.php */
    SM_PHP_EVAL,     /* eval, eval::/f.php(3) : eval()'d code, /f.php(3) : eval()'d code */
    SM_PHP_SCRIPT    /* /f.php: Excimer's name for the code outside functions */
} sm_php_kind;

/* Slices of the name; those that it lacks are empty. */
typedef struct sm_php_spelling {
    sm_php_kind kind;
    bool is_anonymous;    /* the class has no name */
    sm_slice owner;       /* the class */
    sm_slice owner_place; /* the part of `owner` that says where an anonymous class is */
    sm_slice word;        /* a function's or method's own name; a closure's namespace, with its backslash */
    sm_slice place;       /* a path, perhaps with lines; for PHP 8.4's closures, the function around them */
} sm_php_spelling;

sm_php_spelling sm_php_spelling_of(sm_slice name);

/* A place's path, or its outermost function. `*line` gets its first line, or 0. */
sm_slice sm_php_place_path(sm_slice place, uint32_t *line);
/* What a deploy leaves alone of a place: the file's name, or the outermost function. */
sm_slice sm_php_place_anchor(sm_slice place);

#endif
