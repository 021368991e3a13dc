"""Real hosts, run against a scripted model. `.ci/hosts` installs them and runs their tests."""
