package dev.millrace.client.cli;

/** How the program ends. */
enum Exit {
  OK(0, "Success."),
  JOB_FAILED(1, "An awaited job failed, or was cancelled or removed."),
  BAD_INPUT(2, "Bad arguments or input. Nothing was changed."),
  NO_SUCH_JOB(
      3, "A named job is unknown, or in the wrong state; or a job that had to be added was not."),
  UNREACHABLE(4, "The broker could not be reached."),
  REFUSED(5, "The broker refused the password or the command."),
  TIMED_OUT(6, "An awaited job did not finish in time."),
  BROKEN(7, "The output could not be written, or an unexpected error."),
  CLOSED_PIPE(141, "The reader of the output has gone.");

  final int code;
  final String meaning;

  Exit(int code, String meaning) {
    this.code = code;
    this.meaning = meaning;
  }

  Failure because(String reason) {
    return new Failure(this, reason);
  }

  /** Ends the command with a one-line message. */
  static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final Exit exit;

    private Failure(Exit exit, String reason) {
      super(reason);
      this.exit = exit;
    }
  }
}
