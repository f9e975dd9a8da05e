package dev.millrace.broker.internal.session;

import dev.millrace.broker.internal.pubsub.Message;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/**
 * The far side of a {@link Session}: a socket, an in-process caller or a script.
 *
 * <p>Its output takes three steps. Whichever thread holds the engine writes replies and pushes.
 * Before that thread lets go, it {@linkplain #seal seals} what was written with a journal position.
 * After it has let go, it calls {@link #deliver}, and the client sends sealed output in order as
 * each position becomes durable.
 */
public interface Client {
  /** Output that is sealed with this position leaves whatever becomes of the journal. */
  long UNCONDITIONAL = 0;

  /** Always the same sink. It must take writes even after the session has closed. */
  ReplySink replies();

  /** Adds a published message to the output. The engine is held. */
  default void push(Message message) {
    message.writeTo(replies());
  }

  /**
   * Takes back the running command's reply, or returns false if it cannot. The engine is held.
   *
   * @param startBytes what {@link #writtenBytes} were when the reply began
   */
  default boolean retractReply(long startBytes) {
    return false;
  }

  /** Notes where the reply of a command in a transaction or script begins. The engine is held. */
  default long markNestedReply() {
    return writtenBytes();
  }

  /** As {@link #retractReply}, but only back to the latest {@link #markNestedReply}. */
  default boolean retractNestedReply(long mark) {
    return retractReply(mark);
  }

  /** What was written so far may leave once {@code position} is durable. The engine is held. */
  void seal(long position);

  /**
   * There is newly sealed output, and the session may no longer be blocked. It runs on any thread,
   * the timer thread too, with the engine released, and must neither wait nor run users' code.
   */
  void deliver();

  /**
   * Ends the connection soon, on its own thread, without waiting. The engine is held, and no
   * further command of this client may run.
   *
   * @param orderly whether to send the output first; if not, it may end in the middle of a reply
   */
  void disconnect(boolean orderly);

  /** Switches the sink's protocol, for {@code HELLO} and {@code RESET}. The engine is held. */
  default void useResp3(boolean resp3) {}

  /**
   * Serves the other clients that this thread is responsible for, without waiting. It is called
   * again and again, with the engine released, while this client's script runs for too long.
   */
  default void serveNeighbours() {}

  /** As {@link ClientDetails#isInProcess}, but cheap enough to ask for each command. */
  default boolean isInProcess() {
    return details().isInProcess();
  }

  /**
   * Adds bytes that are no reply to the output, or returns false if it cannot. The engine is held.
   */
  default boolean writeRaw(byte[] bytes, int length) {
    return false;
  }

  /** The bytes of all output so far, or none if it is not encoded. The engine is held. */
  default long writtenBytes() {
    return 0;
  }

  /** The bytes of all input so far, or none if it is not encoded. The engine is held. */
  default long receivedBytes() {
    return 0;
  }

  /** Facts for {@code CLIENT LIST}. The engine is held. */
  default ClientDetails details() {
    return ClientDetails.IN_PROCESS;
  }

  /**
   * Begins to run what the client has sent so far, and to notice if it has hung up. The engine must
   * be let go before the result is awaited.
   */
  default Future<?> catchUp() {
    return CompletableFuture.completedFuture(null);
  }
}
