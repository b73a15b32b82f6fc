"""The structs of the public headers, which say what each member means. A test compares the two."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint,
    c_uint64,
    c_void_p,
)
from typing import Any

OK, CHECK_FAILED, BAD_INPUT, UNSTABLE, SYSTEM_FAILED = range(5)
TIERS = {"f32": 0, "f64": 2}
MAX_GROUPS, MAX_COMPONENTS, MAX_RANK = 32, 4096, 6


def _struct(name: str, *members: tuple[str, Any]) -> Any:
    """Each of `members` is some names, and the type that they all have."""
    fields = [(member, kind) for names, kind in members for member in names.split()]
    return type(name, (Structure,), {"_fields_": fields})


Progress = _struct("orch_progress", ("step steps", c_int64), ("mlups seconds_left error", c_double))
OnProgress = CFUNCTYPE(c_bool, POINTER(Progress), c_void_p)
OnWarning = CFUNCTYPE(None, c_char_p, c_void_p)
Options = _struct(
    "orch_options",
    ("size", c_size_t),
    ("policy devices tiers machine", c_char_p),
    ("overrides", POINTER(c_char_p)),
    ("override_count threads", c_int),
    ("recalibrate", c_bool),
    ("out", c_char_p),
    ("resume force", c_bool),
    ("max_seconds", c_double),
    ("vary inject", c_char_p),
    ("members", c_int),
    ("seed", c_uint64),
    ("probe_program command_line continuation", c_char_p),
    ("on_progress", OnProgress),
    ("on_warning", OnWarning),
    ("context", c_void_p),
    ("strict grid_study seed_given", c_bool),
    ("model", c_void_p),
    ("model_file case_text", c_char_p),
)

Region = _struct("orch_region", ("lower size", c_int * 3))
Box = _struct("orch_box", ("region", Region), ("faces", c_int * 6))
Description = _struct(
    "orch_description",
    ("cells", c_int * 3),
    ("dimensions", c_int),
    ("periodic", c_bool * 3),
    ("origin spacing", c_double * 3),
    ("dt", c_double),
    ("reach", c_int),
    ("tiers", c_uint),
    ("relaxation_steps", c_double),
    ("active_cells", c_int64),
    ("files_hash", c_uint64),
    ("subject size_key", c_char_p),
    ("uses_devices", c_bool),
    ("revision storage", c_int),
    ("drives_cards", c_bool),
    ("workload", c_char_p),
    ("tested", c_bool),
    ("cell_name", c_char_p),
    ("chaotic", c_bool),
    ("irregular", c_bool),
    ("iterations", c_int64),
    ("period", c_double),
)
Group = _struct(
    "orch_group",
    ("name", c_char_p),
    ("components", c_int),
    ("scale", c_double),
    ("derived vector whole", c_bool),
    ("jump most_noise", c_double),
)
Field = _struct(
    "orch_field",
    ("name", c_char_p),
    ("components", c_int),
    ("title", c_char_p),
    ("unit", c_double),
    ("vector about_mean", c_bool),
    ("group", c_int),
    ("to_group", c_double),
)
Summary = _struct(
    "orch_summary",
    ("unstable", c_bool),
    ("largest rms totals", c_double * MAX_GROUPS),
    ("damping", c_double),
    ("balances", c_double * MAX_GROUPS),
)
Result = _struct(
    "orch_result",
    ("show", c_int),
    ("label", c_char_p),
    ("digits", c_int),
    ("compared", c_bool),
    ("scale", c_double),
    ("odd_axes", c_uint),
    ("mean standard_error group_scale known_error", c_double),
)
Instance = _struct(
    "orch_instance",
    ("content", c_void_p),
    ("bits_vary", c_bool),
    ("model config description", c_void_p),
    ("box", Box),
    ("tier", c_int),
    ("step", c_int64),
    ("lane threads", c_int),
    ("warnings", c_void_p),
    ("recorded passing", c_bool),
    ("device stream workspace", c_void_p),
    ("busy", c_bool),
    ("measuring_seconds", c_double),
    ("guarded injecting trial computes_wider", c_bool),
    ("state", c_void_p),
    ("device_name", c_char_p),
    ("resources", c_void_p),
)

_any, _self, _region = c_void_p, POINTER(Instance), POINTER(Region)
_summary = POINTER(Summary)
Model = _struct(
    "orch_model",
    ("size", c_size_t),
    ("name", c_char_p),
    ("keys", POINTER(c_char_p)),
    ("configure", CFUNCTYPE(c_int, _any, _any, POINTER(_any), _any)),
    ("release", CFUNCTYPE(None, _any)),
    ("describe", CFUNCTYPE(None, _any, POINTER(Description))),
    ("create", CFUNCTYPE(c_int, _self, _any)),
    ("destroy", CFUNCTYPE(None, _self)),
    ("initialise", CFUNCTYPE(c_int, _self, _any)),
    ("advance", CFUNCTYPE(c_int, _self, c_int64, _any)),
    ("export_state import_state", CFUNCTYPE(c_int, _self, _region, _any, _any)),
    ("observe", CFUNCTYPE(c_int, _self, _any, _any)),
    ("perturb", CFUNCTYPE(c_int, _self, c_uint64, _any)),
    ("reflect", CFUNCTYPE(c_int, _any, c_int, POINTER(_any), _any)),
    ("reflect_state", CFUNCTYPE(None, _any, c_int, c_int, _any, _region, _any)),
    ("step_planes halo_bytes pack_halo unpack_halo finish_step", _any),
    ("export_fields", CFUNCTYPE(c_int, _self, _region, _any, _any)),
    ("summarise", CFUNCTYPE(c_int, _self, _region, _summary, _any)),
    ("mask inspect", _any),
    ("facts", CFUNCTYPE(None, _any, _any)),
    ("cost resize open_recorder close_recorder next_record record recorded_results", _any),
    ("save_recorder restore_recorder sync_recorder configure_output files", _any),
    ("next_stop catch_up start_measuring finish_measuring", _any),
    ("doubts", CFUNCTYPE(c_int, _any, _any, _any, _any)),
    (
        "coarsen",
        CFUNCTYPE(c_int, _any, _any, c_double, POINTER(c_double), _any, POINTER(_any), _any),
    ),
    (
        "invariants",
        CFUNCTYPE(c_double, _any, _summary, _summary, c_int64, c_int, POINTER(c_char_p)),
    ),
    ("guard constant migrate illustrate", _any),
)

Matrix = _struct(
    "orch_matrix",
    ("values", c_void_p),
    ("transposed", c_bool),
    ("row_stride batch_stride", c_int64),
)
Product = _struct(
    "orch_product",
    ("size", c_size_t),
    ("precision", c_int),
    ("doubles", c_bool),
    ("rows columns depth batch", c_int),
    ("a b", Matrix),
    ("bias", c_void_p),
    ("relu", c_bool),
    ("c", c_void_p),
    ("measure", c_bool),
    ("error", c_double),
    ("emulated", c_bool),
)
