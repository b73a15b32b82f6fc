#ifndef ORCHESTRATOR_REPORT_REPORT_H
#define ORCHESTRATOR_REPORT_REPORT_H

#include "orchestrator/run/run.h"

/* Fills the command's JSON and text for a run that ended with `result`, and writes report.json and
 * report.html. Returns `result`, or the failure to write if the run had none of its own. */
status report_run(struct run *run, status result);

#endif
