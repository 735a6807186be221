/* Marks runs inside one process: a unit test, a request.
 *
 * A project may keep a copy of this file. Under any compiler but `culprit cc` the calls do nothing,
 * though their arguments are still evaluated. */

#ifndef CULPRIT_H
#define CULPRIT_H

#ifdef __CULPRIT__

#ifdef __cplusplus
extern "C" {
#endif

/* Starts a run on this thread. The name is copied. */
void culprit_begin(const char *name);

/* Ends this thread's run. A crash before this call fails the run. */
void culprit_end(int failed);

#ifdef __cplusplus
}
#endif

#else

#define culprit_begin(name) ((void)(name))
#define culprit_end(failed) ((void)(failed))

#endif

#endif
