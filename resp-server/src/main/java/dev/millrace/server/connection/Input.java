package dev.millrace.server.connection;

import dev.millrace.broker.internal.command.Transaction;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Dispatcher;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.server.codec.BlockPool;
import dev.millrace.server.codec.ProtocolException;
import dev.millrace.server.codec.RequestParser;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a connection has received and not yet run. Commands are parsed a batch ahead, so that the
 * engine is not held for parsing. Only the connection's loop may call.
 */
final class Input {
  private static final int BATCH_COMMANDS = 512;
  private static final int BATCH_BYTES = 256 * 1024;
  private static final long MAX_BYTES_BEFORE_AUTH = 1024 * 1024;

  private final Settings settings;
  private final BlockPool blocks;
  private RequestParser parser;
  private List<byte[][]> batch = List.of();
  private int nextIndex;
  private int lookedAheadIndex;
  private int lastBatchSize;
  private long batchBytes;
  private boolean needsBytes = true;
  private @Nullable ProtocolException failure;
  private boolean authenticated;
  private long transactionBytes;

  Input(Settings settings, BlockPool blocks) {
    this.settings = settings;
    this.blocks = blocks;
    parser = new RequestParser(blocks);
  }

  /**
   * Copies from the session what the limits on input depend on, for use without the engine. The
   * engine is held.
   */
  void updateLimits(Session session) {
    authenticated = session.isAuthenticated();
    Transaction transaction = Transaction.of(session);
    transactionBytes = transaction == null ? 0 : transaction.heapBytes();
  }

  void append(ByteBuf bytes) {
    if (failure == null) {
      parser.append(bytes);
      needsBytes = false;
    }
  }

  /** Parses a batch if the last one has run, and returns how many commands are ready. */
  int parse() {
    if (batch.isEmpty() && !needsBytes && failure == null) {
      parser.limit(settings.maxBulkBytes(), authenticated);
      parser.limitHeld(maxHeldBytes());
      // The next command may be AUTH, which lifts the limits for the one after it.
      fillBatch(authenticated ? BATCH_COMMANDS : 1);
    }
    return batch.size() - nextIndex;
  }

  /**
   * Prefetches the next commands' keys into the processor's cache, unless it already has. The
   * engine is held.
   */
  void lookAhead(Dispatcher dispatcher, Session session) {
    if (nextIndex >= lookedAheadIndex) {
      lookedAheadIndex = dispatcher.lookahead().fetch(session, batch, nextIndex);
    }
  }

  byte @Nullable [][] poll() {
    if (batch.isEmpty()) {
      return null;
    }
    byte[][] command = batch.get(nextIndex++);
    if (nextIndex == batch.size()) {
      dropBatch();
    }
    return command;
  }

  /** What is wrong with the input, once every command before it has been polled. */
  @Nullable ProtocolException failure() {
    return batch.isEmpty() ? failure : null;
  }

  /** Whether nothing more can happen until more bytes arrive. */
  boolean isExhausted() {
    return needsBytes && batch.isEmpty();
  }

  long heldBytes() {
    return parser.heldBytes() + parser.slackBytes() + parser.wastedBytes() + batchBytes;
  }

  boolean isOverLimit() {
    return heldBytes() > maxHeldBytes();
  }

  /** Frees the array that is kept for the next read. */
  void trim() {
    parser.trim();
  }

  /** Frees the memory, for a connection that will run nothing more. */
  void discard() {
    parser.trim();
    parser = new RequestParser(blocks);
    dropBatch();
  }

  private long maxHeldBytes() {
    long limit = authenticated ? settings.queryBufferLimitBytes() : MAX_BYTES_BEFORE_AUTH;
    return Math.min(limit, settings.heap().inputBytes()) - transactionBytes;
  }

  private void dropBatch() {
    batch = List.of();
    nextIndex = 0;
    lookedAheadIndex = 0;
    batchBytes = 0;
  }

  private void fillBatch(int maxCommands) {
    long heldBefore = parser.heldBytes();
    List<byte[][]> commands = new ArrayList<>(lastBatchSize);
    try {
      do {
        byte[][] command = parser.next();
        if (command == null) {
          needsBytes = true;
          break;
        }
        commands.add(command);
      } while (commands.size() < maxCommands && heldBefore - parser.heldBytes() < BATCH_BYTES);
    } catch (ProtocolException e) {
      failure = e;
    }
    if (!commands.isEmpty()) {
      batch = commands;
      lastBatchSize = commands.size();
      batchBytes = Math.max(0, heldBefore - parser.heldBytes());
    }
  }
}
