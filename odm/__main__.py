from odm.cli import main

main(prog_name="odm")
