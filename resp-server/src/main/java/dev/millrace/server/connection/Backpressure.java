package dev.millrace.server.connection;

/**
 * Slows down a client whose replies or requests pile up. Its commands are held back while much
 * output is unsent, and reading pauses while much input waits. Only the connection's loop may call.
 */
final class Backpressure {
  private static final long HIGH_OUTPUT_BYTES = 1024 * 1024;
  private static final long HIGH_INPUT_BYTES = 256 * 1024;

  private final Input input;
  private final Output output;
  private final ClientSocket channel;

  /** All output up to the last run of commands. The loop can read this copy without the engine. */
  private long writtenBytes;

  Backpressure(Input input, Output output, ClientSocket channel) {
    this.input = input;
    this.output = output;
    this.channel = channel;
  }

  /**
   * The unsent output above which no further command runs. While the peer is not reading, it grows
   * with the input, since holding commands back saves nothing once they outweigh their replies.
   */
  long maxUnsentBytes() {
    return channel.isWritable()
        ? HIGH_OUTPUT_BYTES
        : Math.max(HIGH_OUTPUT_BYTES, input.heldBytes());
  }

  /** Notes the output of the commands that have just run. The engine is held. */
  void commandsRan() {
    writtenBytes = output.writtenBytes();
  }

  /** Whether commands must wait until more output has been sent. */
  boolean holdsCommands() {
    return writtenBytes - output.sentBytes() > maxUnsentBytes();
  }

  /**
   * Pauses or resumes reading. It pauses only while the server is what holds the input up. For a
   * blocked client, only a read shows that it has hung up. A client that is not reading may be
   * unable to read until it has written all its requests.
   */
  void regulateReading(boolean blocked) {
    boolean pause =
        !input.isExhausted()
            && input.heldBytes() > HIGH_INPUT_BYTES
            && !blocked
            && channel.isWritable();
    if (pause == channel.config().isAutoRead()) {
      channel.config().setAutoRead(!pause);
    }
  }
}
