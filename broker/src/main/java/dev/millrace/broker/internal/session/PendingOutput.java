package dev.millrace.broker.internal.session;

import dev.millrace.broker.internal.pubsub.Message;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which sessions have new output, and keeps pushes out of half-written replies.
 *
 * <p>A message for the session whose command is running waits until that command's reply is whole.
 * So do all messages from a script, or from a transaction that has one: a slow script lets the
 * engine go before its record exists, and nothing of it may leave then.
 */
public final class PendingOutput {
  private static final Client[] NOBODY = {};
  private static final int PUSH_OVERHEAD_BYTES = 128;

  private record Held(Runnable delivery, boolean isMessage) {}

  private final List<Session> pending = new ArrayList<>();
  private final ArrayList<Held> held = new ArrayList<>();
  private @Nullable Session replying;
  private boolean holdingAll;
  private boolean ranScript;
  private long heldBytes;

  void markPending(Session session) {
    if (!session.hasPendingOutput) {
      session.hasPendingOutput = true;
      pending.add(session);
    }
  }

  void push(Session session, Message message) {
    if (mustHold(session)) {
      held.add(new Held(() -> pushNow(session, message), true));
      heldBytes += (long) PUSH_OVERHEAD_BYTES + message.channel().length + message.payload().length;
    } else {
      pushNow(session, message);
    }
  }

  /** As {@link #push}, for output that is no published message. */
  void send(Session session, Consumer<ReplySink> output) {
    Runnable sendNow =
        () -> {
          if (!session.isClosed()) {
            markPending(session);
            output.accept(session.client().replies());
          }
        };
    if (mustHold(session)) {
      held.add(new Held(sendNow, false));
    } else {
      sendNow.run();
    }
  }

  /** Holds every push until the running reply ends. */
  public void holdAll() {
    holdingAll = true;
  }

  /**
   * Drops the published messages of a step that is undone. Invalidations are still sent, because
   * their keys are no longer tracked.
   */
  public void dropHeldMessages() {
    held.removeIf(Held::isMessage);
    heldBytes = 0;
  }

  /** Holds every push until the script that is starting has replied. */
  public void beginScript() {
    holdAll();
    ranScript = true;
  }

  /** Whether a script has run since the running reply began. */
  public boolean hasRunScript() {
    return ranScript;
  }

  /** Roughly the memory that the held pushes will take once they are written. */
  public long heldBytes() {
    return heldBytes;
  }

  /** The session whose command is running, if any is. For a script it is the caller. */
  public @Nullable Session replying() {
    return replying;
  }

  /** Returns the session whose slow script this reply interrupts, for {@link #endReply}. */
  public @Nullable Session beginReply(Session session) {
    Session interrupted = replying;
    replying = session;
    return interrupted;
  }

  public void endReply(@Nullable Session interrupted) {
    replying = interrupted;
    if (interrupted == null) {
      holdingAll = false;
      ranScript = false;
      if (!held.isEmpty()) {
        held.forEach(each -> each.delivery().run());
        held.clear();
        held.trimToSize();
        heldBytes = 0;
      }
    }
  }

  /** Seals all new output but an unfinished reply, and returns the clients to deliver to. */
  public Client[] seal(long position) {
    Session unfinished = replying != null && pending.remove(replying) ? replying : null;
    Client[] clients = pending.isEmpty() ? NOBODY : new Client[pending.size()];
    for (int i = 0; i < clients.length; i++) {
      Session session = pending.get(i);
      session.hasPendingOutput = false;
      session.client().seal(position);
      clients[i] = session.client();
    }
    pending.clear();
    if (unfinished != null) {
      pending.add(unfinished);
    }
    return clients;
  }

  private boolean mustHold(Session session) {
    return holdingAll || session == replying;
  }

  private void pushNow(Session session, Message message) {
    if (!session.isClosed()) {
      markPending(session);
      session.client().push(message);
    }
  }
}
