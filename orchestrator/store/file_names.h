/* What the core keeps in a run's folder. */
#ifndef ORCHESTRATOR_STORE_FILE_NAMES_H
#define ORCHESTRATOR_STORE_FILE_NAMES_H

#define FILE_REPORT "report.json"
#define FILE_PAGE "report.html"
#define FILE_CASE "case.resolved.cfg"
#define FILE_POLICY "policy.resolved.cfg"
#define FILE_SERIES "series.csv"
#define FILE_NOISE "noise.csv"
#define FILE_EARLIER_NOISE(step) "noise-until-" step ".csv" /* of another mode */
#define FILE_CHECKPOINT "checkpoint.h5"
#define FILE_SNAPSHOT ".orchestrate.snapshot" /* never finished: it loses its name at once */

#define FOLDER_COARSE "coarse-" /* and a number: a grid study's run, until the study is over */

#endif
