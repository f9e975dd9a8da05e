package dev.millrace.client.cli;

import picocli.CommandLine.Parameters;

/** A subcommand, whose fields picocli has filled in. */
interface Subcommand {
  Exit run(JobsCommand app);

  /** One whose first parameter is a queue. */
  abstract class OnQueue implements Subcommand {
    @Parameters(index = "0", paramLabel = "QUEUE", description = "The queue's name.")
    String queueName = "";
  }
}
