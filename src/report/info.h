/* What a profile holds: its sources, metrics, labels, event tables and damage. */
#ifndef SM_REPORT_INFO_H
#define SM_REPORT_INFO_H

#include "report/report.h"

/* Takes a zeroed report. Its JSON has members of its own in place of rows. */
sm_status sm_report_info(sm_report *report, const sm_profile *profile, bool for_people);

#endif
