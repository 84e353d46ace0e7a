# See docs/how-to/ci.md. The hooks install Lichen as a Python package, since pre-commit's `rust` language cannot install
# from a workspace. They always run, because only lichen.toml says which files are locale files.
- id: lichen-sync
  name: Draft new and changed strings
  description: Runs `lichen sync`. The commit stops if a tracked file changed, so that you can read the drafts.
  entry: lichen sync
  language: python
  pass_filenames: false
  always_run: true
- id: lichen-check
  name: Check that the translations are up to date
  description: Runs `lichen sync --check`, which changes nothing and needs no model.
  entry: lichen sync --check
  language: python
  pass_filenames: false
  always_run: true
