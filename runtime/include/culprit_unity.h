/* Makes each RUN_TEST of Unity a run of its own. Include it after unity.h; nothing else changes. */

#ifndef CULPRIT_UNITY_H
#define CULPRIT_UNITY_H

#include "culprit.h"

#define UnityDefaultTestRun(test, name, line)                        \
    do {                                                             \
        UNITY_COUNTER_TYPE culprit_failures = Unity.TestFailures;    \
        culprit_begin(name);                                         \
        UnityDefaultTestRun(test, name, line);                       \
        culprit_end((int)(Unity.TestFailures - culprit_failures));   \
    } while (0)

#endif
