package dev.millrace.broker.acl;

import dev.millrace.broker.command.Engine;
import dev.millrace.broker.command.Restrictions;
import dev.millrace.broker.command.Session;
import dev.millrace.broker.config.Directives;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The latest refusals, for {@code ACL LOG}. Only the engine's holder may call. */
public final class DenialLog {
  private static final int MERGED_WITHIN_ENTRIES = 10;
  private static final long MERGED_WITHIN_MILLIS = 60_000;

  private final Engine engine;
  private final Function<Session, String> describeClient;
  private final Deque<Entry> entries = new ArrayDeque<>();
  private final Map<Denial.Reason, Long> counts = new EnumMap<>(Denial.Reason.class);
  private long nextId;

  /** What was refused, where and to whom. */
  public record Event(Denial.Reason reason, String object, String context, String user) {}

  /** An event and its repeats. */
  public record Entry(
      long id, Event event, long count, String client, long createdMillis, long updatedMillis) {}

  public DenialLog(Engine engine, Function<Session, String> describeClient) {
    this.engine = engine;
    this.describeClient = describeClient;
  }

  /** Newest first. */
  public List<Entry> latest(long limit) {
    return entries.stream().limit(limit).toList();
  }

  public void clear() {
    entries.clear();
  }

  public long count(Denial.Reason reason) {
    return counts.getOrDefault(reason, 0L);
  }

  public void resetCounts() {
    counts.clear();
  }

  void add(Session session, String user, Denial denial, Restrictions.Stage stage) {
    counts.merge(denial.reason(), 1L, Long::sum);
    boolean inTransaction = stage == Restrictions.Stage.EXEC || session.transaction() != null;
    String context =
        stage == Restrictions.Stage.SCRIPT ? "lua" : inTransaction ? "multi" : "toplevel";
    Event event = new Event(denial.reason(), denial.object(), context, user);
    String client = describeClient.apply(session.principal());
    long nowMillis = engine.keyspace().moment().nowMillis();
    Entry earlier = takeRecent(event, nowMillis);
    entries.addFirst(
        earlier == null
            ? new Entry(nextId++, event, 1, client, nowMillis, nowMillis)
            : new Entry(
                earlier.id, event, earlier.count + 1, client, earlier.createdMillis, nowMillis));
    while (entries.size() > engine.settings().get(Directives.ACLLOG_MAX_LEN)) {
      entries.removeLast();
    }
  }

  private @Nullable Entry takeRecent(Event event, long nowMillis) {
    for (Entry entry : latest(MERGED_WITHIN_ENTRIES)) {
      if (entry.event.equals(event) && nowMillis - entry.updatedMillis <= MERGED_WITHIN_MILLIS) {
        entries.remove(entry);
        return entry;
      }
    }
    return null;
  }
}
