/* Makes each RUN_TEST of Unity a run of its own. Include it after unity.h; nothing else changes. */

#ifndef CULPRIT_UNITY_H
#define CULPRIT_UNITY_H

#include "culprit.h"

#ifdef __CULPRIT__

static __inline__ void culprit_unity_run(UnityTestFunction test, const char *name, int line) {
    UNITY_COUNTER_TYPE failures = Unity.TestFailures;
    culprit_begin(name);
    UnityDefaultTestRun(test, name, line);
    culprit_end((int)(Unity.TestFailures - failures));
}

#define UnityDefaultTestRun culprit_unity_run

#endif

#endif
