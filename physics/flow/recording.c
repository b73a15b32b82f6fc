/* The flow's recorder as a model's. */
#include <stdlib.h>
#include <string.h>

#include "orchestrator/boxes/workspace.h"
#include "physics/flow/doubts/doubts.h"
#include "physics/flow/model.h"
#include "physics/flow/record/file_names.h"
#include "physics/flow/record/recorder.h"

struct flow_recording {
    struct recorder *recorder;
    orch_instance *instance; /* that it is looking at */
    struct bytes saved;
};

static struct recorder *recorder_of(const orch_recorder *self)
{
    return ((struct flow_recording *)self->content)->recorder;
}

static int slots_of(const orch_instance *instance)
{
    return instance->passing ? MOST_SLOTS : 1;
}

static status queue(void *context, int slot, unsigned parts, orch_error *error)
{
    orch_instance *instance = ((struct flow_recording *)context)->instance;
    const struct sample_request request = {slot, parts};
    return instance->model->start_measuring(instance, &request, sizeof request, error);
}

static status collect(void *context, void *block, orch_error *error)
{
    const struct flow_recording *recording = context;
    orch_instance *instance = recording->instance;
    const size_t bytes = samples_bytes(recorder_plan(recording->recorder), slots_of(instance));
    return instance->model->finish_measuring(instance, block, bytes, error);
}

static status export_fields(void *context, const orch_region *region, const void **values,
                            orch_error *error)
{
    orch_instance *instance = ((struct flow_recording *)context)->instance;
    void *view = ((struct workspace *)instance->workspace)->view;
    *values = view;
    return instance->model->export_fields(instance, region, view, error);
}

static status read_fields(void *context, const orch_region *region, double *values,
                          orch_error *error)
{
    orch_instance *instance = ((struct flow_recording *)context)->instance;
    const struct workspace *workspace = instance->workspace;
    const int fields = shown_fields(&((const struct flow_case *)instance->config)->problem);
    for (struct chunk chunk = chunk_first(region, fields, workspace->limit); chunk.rows;
         chunk_next(&chunk)) {
        TRY(instance->model->export_fields(instance, &chunk.region, workspace->view, error));
        TRY(device_download(instance->device, instance->stream, values, workspace->view,
                            (size_t)chunk.values * tier_bytes(instance->tier), error));
        for (size_t index = (size_t)chunk.values; index-- > 0;) { /* widened where they lie */
            const double value = tier_get(instance->tier, values, index);
            memcpy(values + index, &value, sizeof value);
        }
        values += chunk.values;
    }
    return STATUS_OK;
}

static struct flow flow_in(orch_recorder *self, orch_instance *instance)
{
    const struct workspace *workspace = instance->workspace;
    ((struct flow_recording *)self->content)->instance = instance;
    return (struct flow){.context = self->content,
                         .tier = instance->tier,
                         .slots = slots_of(instance),
                         .queue = queue,
                         .collect = collect,
                         .fields = read_fields,
                         .export_fields = export_fields,
                         .most_values = workspace->limit.values,
                         .spool = workspace->spool};
}

/* Tells the library what the recorder now knows, and passes the status on. */
static status publish(orch_recorder *self, status result)
{
    const struct recorder_summary known = recorder_summary(recorder_of(self));
    self->stable_step = known.step;
    self->summary =
        totals_summary(&known.totals, &((const struct flow_case *)self->config)->problem);
    self->summary.largest[0] = known.largest_speed;
    self->finished = known.steady;
    self->unstable_step = known.unstable_step;
    memcpy(self->unstable_cell, known.unstable_cell, sizeof self->unstable_cell);
    self->output_seconds = recorder_output_seconds(recorder_of(self));
    return result;
}

static status open_recorder(orch_recorder *self, orch_error *error)
{
    struct flow_recording *recording = self->content = calloc(1, sizeof *recording);
    if (!recording)
        return OUT_OF_MEMORY(error);
    self->may_finish = ((const struct flow_case *)self->config)->steady > 0;
    return recorder_create(self->config, self->folder, self->warnings, &recording->recorder, error);
}

static void close_recorder(orch_recorder *self)
{
    struct flow_recording *recording = self->content;
    if (!recording)
        return;
    recorder_destroy(recording->recorder);
    bytes_free(&recording->saved);
    free(recording);
}

static int64_t next_record(const orch_recorder *self, int64_t step)
{
    return recorder_next_step(recorder_of(self), step);
}

static int64_t next_stop(const orch_recorder *self, int64_t step)
{
    return recorder_next_stop(recorder_of(self), step);
}

static status record(orch_recorder *self, orch_instance *instance, orch_occasion occasion,
                     orch_error *error)
{
    const struct flow flow = flow_in(self, instance);
    TRY(publish(self, recorder_observe(recorder_of(self), instance->step, &flow, occasion, error)));
    if (occasion < ORCH_RECORD_CHECKED)
        return STATUS_OK;
    /* The samples so far are about to be saved or reported. A fault that spoilt one, and has
     * lasted, shows now. */
    const struct sample_request request = {.control = true};
    return instance->model->start_measuring(instance, &request, sizeof request, error);
}

static status catch_up(orch_recorder *self, orch_instance *instance, orch_error *error)
{
    const struct flow flow = flow_in(self, instance);
    return publish(self, recorder_catch_up(recorder_of(self), &flow, error));
}

static void recorded_results(const orch_recorder *self, orch_results *results)
{
    recorder_results(recorder_of(self), &((const struct flow_case *)self->config)->survey, results);
}

static status save_recorder(orch_recorder *self, const void **bytes, size_t *size,
                            orch_error *error)
{
    struct flow_recording *recording = self->content;
    TRY(recorder_save(recording->recorder, &recording->saved, error));
    *bytes = recording->saved.data;
    *size = recording->saved.size;
    return STATUS_OK;
}

static status restore_recorder(orch_recorder *self, const void *bytes, size_t size,
                               orch_error *error)
{
    const struct bytes saved = {(unsigned char *)bytes, size};
    return publish(self, recorder_restore(recorder_of(self), &saved, error));
}

static status sync_recorder(orch_recorder *self, orch_error *error)
{
    return recorder_sync(recorder_of(self), error);
}

static status doubts(const void *config, const orch_evidence *evidence, orch_warnings *warnings,
                     orch_error *error)
{
    return flow_doubts(config, recorder_of(evidence->recorder), evidence, warnings, error);
}

static status illustrate(const void *config, const orch_evidence *evidence, orch_figures *figures,
                         orch_error *error)
{
    (void)config;
    return recorder_illustrate(recorder_of(evidence->recorder), evidence, figures, error);
}

void flow_add_recording(orch_model *model)
{
    static const char *const files[] = {(FILE_PROBES "\nstep,time,probe,*"),
                                        (FILE_BODIES "\nstep,time,body,*"),
                                        (FILE_PROFILE "\n" START_OF_PROFILE),
                                        (FILE_OPENINGS "\nstep,time,face,*"),
                                        (FILE_SCALAR "\nstep,time,mean,*"),
                                        (FILE_LINES "\n" START_OF_LINES),
                                        FILE_MEAN_FIELDS,
                                        FILE_FIELD_SERIES,
                                        FILE_OLDER_FIELD_SERIES,
                                        (FILE_FIELDS),
                                        NULL};
    model->files = files;
    model->open_recorder = open_recorder;
    model->close_recorder = close_recorder;
    model->next_record = next_record;
    model->next_stop = next_stop;
    model->record = record;
    model->catch_up = catch_up;
    model->recorded_results = recorded_results;
    model->save_recorder = save_recorder;
    model->restore_recorder = restore_recorder;
    model->sync_recorder = sync_recorder;
    model->doubts = doubts;
    model->illustrate = illustrate;
}
