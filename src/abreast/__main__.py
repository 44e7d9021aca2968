from abreast.cli.main import app

app(prog_name="abreast")
