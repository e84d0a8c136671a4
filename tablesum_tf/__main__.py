from tablesum_tf.cli.main import run

run()
