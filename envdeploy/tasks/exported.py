"""Where the agent of an exported task leaves what a lasting shell and `submit` would carry."""

VARIABLES_FILE = "/var/tmp/environment.sh"
SUBMISSION_FILE = "/var/tmp/submission.json"
