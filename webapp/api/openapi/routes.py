"""Which answer each route gives."""

from pydantic import BaseModel

from webapp.api.openapi import answers, team_answers


class Files(tuple[str, ...]):
    """The media types of an answer that is a file."""


_STARTED, _JOB, _NOTHING = (202, answers.Job), (200, answers.Job), (200, answers.Nothing)
_SESSION, _STANDING, _MODELS = (200, team_answers.Session), (200, team_answers.Standing), (200, answers.Models)

ANSWERS: dict[str, tuple[int, type[BaseModel] | Files]] = {
    "accounts.who": _SESSION,
    "accounts.log_in": _SESSION,
    "accounts.log_out": _NOTHING,
    "accounts.change_password": _SESSION,
    "accounts.users": (200, team_answers.Users),
    "accounts.add_user": (201, team_answers.User),
    "accounts.change_user": (200, team_answers.User),
    "accounts.tokens": (200, team_answers.Tokens),
    "accounts.add_token": (201, team_answers.SecretToken),
    "accounts.revoke_token": _NOTHING,
    "clips.project": (200, answers.Project),
    "clips.define_skeleton": (200, answers.Skeleton),
    "clips.clip_state": (200, answers.ClipState),
    "clips.clip_neighbours": (200, answers.Neighbours),
    "edits.make_edit": (200, answers.Receipt),
    "edits.prepare": _NOTHING,
    "edits.history": (200, answers.History),
    "exports.choices": (200, answers.ExportChoices),
    "exports.new_export": _STARTED,
    "exports.download": (200, Files(["application/zip"])),
    "jobs.track": _STARTED,
    "jobs.find": _STARTED,
    "jobs.correct": _STARTED,
    "jobs.job_state": _JOB,
    "jobs.cancel": _JOB,
    "jobs.hurry": _JOB,
    "jobs.retry": _STARTED,
    "labels.preview": (200, answers.ImportPreview),
    "labels.apply": (200, answers.Imported),
    "live.start": (201, answers.LiveTracker),
    "live.pose": (200, answers.LivePose),
    "live.stop": _NOTHING,
    "models.overview": _MODELS,
    "models.prefer": _MODELS,
    "models.download": _STARTED,
    "models.learn": _STARTED,
    "models.use": _MODELS,
    "poses.picture": (200, Files(["image/jpeg"])),
    "poses.times": (200, answers.Times),
    "poses.poses": (200, answers.Poses),
    "review.queue": (200, answers.Queue),
    "scores.report": (200, answers.Report),
    "scores.report_as_job": _STARTED,
    "scores.hold_out": _STARTED,
    "scores.download": (200, Files(["text/csv", "application/json", "image/svg+xml", "image/png"])),
    "team.progress": (200, team_answers.Team),
    "team.assign": (200, team_answers.Assigned),
    "team.unassign": _STANDING,
    "team.submit": _STANDING,
    "team.approve": _STANDING,
    "team.send_back": _STANDING,
    "team.comment": (201, team_answers.Comment),
    "team.resolve": (200, team_answers.Comment),
    "team.agreement": (200, team_answers.Agreement),
    "upkeep.video_state": (200, answers.VideoState),
    "upkeep.relink": _STARTED,
    "upkeep.empty_bin": _STARTED,
    "uploads.new_upload": (201, answers.Upload),
    "uploads.put_file": (200, answers.Received),
    "uploads.drop_upload": _NOTHING,
    "uploads.finish_upload": _STARTED,
    "uploads.add_sample": _STARTED,
}
"""By endpoint: the status of success, and its body."""

OR_A_JOB = {"labels.preview", "labels.apply"}
"""The routes that start a job instead, if they are asked to."""

FILE_BODIES = {"uploads.put_file": "application/octet-stream", "live.pose": "image/jpeg"}
"""The routes whose request's body is a file."""
