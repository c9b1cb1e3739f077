"""The relation model of the OpenVidVRD paper. docs/openvidvrd.md lists where it is unclear."""
