/* What the recorder keeps in a run's folder. */
#ifndef PHYSICS_FLOW_RECORD_FILE_NAMES_H
#define PHYSICS_FLOW_RECORD_FILE_NAMES_H

#define FILE_FLOW_SERIES "series.csv"
#define FILE_PROBES "probes.csv"
#define FILE_BODIES "bodies.csv"
#define FILE_OPENINGS "openings.csv"
#define FILE_SCALAR "scalar.csv"
#define FILE_LINES "lines.csv"
#define START_OF_LINES "line,distance,x,y,z,*"
#define FILE_MEAN_FIELDS "mean-fields.vtkhdf"
#define FILE_PROFILE "profile.csv"
#define START_OF_PROFILE "?,ux,uy,uz,p,uu,vv,ww,*"
#define FILE_FIELD_SERIES "fields.vtkhdf.series"
#define FILE_OLDER_FIELD_SERIES "fields.hdf.series" /* the same, for ParaView before 5.12 */
#define FOLDER_FIELDS "fields"
#define FILE_FIELDS FOLDER_FIELDS "/step-[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]+([0-9]).vtkhdf"

#endif
