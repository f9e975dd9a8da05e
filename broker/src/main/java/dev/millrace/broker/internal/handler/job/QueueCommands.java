package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.IndirectKeys;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.jobs.JobAdmin;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.JobState;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.OpenQueue;
import dev.millrace.broker.internal.jobs.QueueConfigurer;
import dev.millrace.broker.internal.jobs.QueueQueries;
import dev.millrace.broker.internal.jobs.QueueSetting;
import dev.millrace.broker.internal.jobs.QueueVariable;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** A queue's counts, settings, groups and pausing. */
final class QueueCommands {
  private final Jobs jobs;

  QueueCommands(Jobs jobs) {
    this.jobs = jobs;
  }

  void declare(CommandTable.Family family) {
    family
        .add("QUEUE.LIST", -1, QueueCommands::list)
        .syntax("[FROM name] [COUNT count:int] [BULLMQ]")
        .summary("Lists the queues in the order of their names.")
        .flags(READONLY)
        .categories(Category.KEYSPACE);
    family
        .add("QUEUE.COUNTS", 2, this::counts)
        .syntax("queue:key")
        .summary("Counts a queue's jobs by state.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    family
        .add("QUEUE.INFO", 2, this::info)
        .syntax("queue:key")
        .summary("Gives a queue's totals and settings.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    family
        .add("QUEUE.CONFIG", -2, this::configure)
        .syntax("queue:key [setting value]...")
        .summary("Changes a queue's limits, its defaults for jobs, and what it keeps.")
        .flags(WRITE)
        .key(KeyUse.UPDATE)
        .indirectKeys(IndirectKeys.NONE);
    family
        .add("QUEUE.GROUP", -3, this::limitGroup)
        .syntax(
            "queue:key group [CONCURRENCY jobs:int] [RATE-LIMIT deliveries:int] [RATE-PERIOD period-ms:int]")
        .summary("Gives one group limits of its own.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.UPDATE)
        .indirectKeys(IndirectKeys.NONE);
    family
        .add("QUEUE.GROUPS", -2, this::groups)
        .syntax("queue:key " + Page.SYNTAX)
        .summary("Lists a queue's groups, a page at a time.")
        .flags(READONLY)
        .key(KeyUse.READ);
    family
        .add("QUEUE.HALTED", -2, this::halted)
        .syntax("queue:key " + Page.SYNTAX)
        .summary("Lists the failed jobs that halt a queue's groups.")
        .flags(READONLY)
        .key(KeyUse.READ);
    family
        .add("QUEUE.PAUSE", -2, this::pause)
        .syntax("queue:key [FOR duration-ms:int]")
        .summary("Stops a queue from handing out jobs.")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE)
        .indirectKeys(IndirectKeys.NONE);
    family
        .add("QUEUE.RESUME", 2, this::resume)
        .syntax("queue:key")
        .summary("Lets a paused queue hand out jobs again.")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE)
        .indirectKeys(IndirectKeys.NONE);
  }

  private static void list(Call call) {
    Args args = new Args(call, 1);
    byte[] first = Bytes.EMPTY;
    Page page = new Page(Page.DEFAULT_COUNT);
    boolean ofBullMq = false;
    while (args.hasMore()) {
      if (args.skip("FROM")) {
        first = args.bytes();
      } else if (args.skip("BULLMQ")) {
        ofBullMq = true;
      } else {
        page.readOption(args);
      }
    }
    Restrictions rules = Restrictions.of(call.session());
    List<byte[]> keys =
        call.db()
            .keys()
            .queues(
                first,
                page.count,
                ofBullMq,
                key -> (rules == null || rules.mayRead(key)) && !isShardedName(call, key));
    call.reply().bulks(keys);
  }

  private static boolean isShardedName(Call call, byte[] key) {
    return call.db().lookupRaw(key) instanceof JobQueue queue && queue.isSharded();
  }

  private static Consumer<ReplySink> optional(OptionalLong number) {
    return number.isEmpty() ? ReplySink::nullBulk : reply -> reply.integer(number.getAsLong());
  }

  private void counts(Call call) {
    JobQueue queue = jobs.read(call.db(), call.arg(1));
    MapReply map = new MapReply();
    for (JobState state : JobState.values()) {
      map.number(state.label(), queue.count(state));
    }
    map.writeTo(call.reply());
  }

  private void info(Call call) {
    JobQueue queue = jobs.read(call.db(), call.arg(1));
    MapReply map =
        new MapReply()
            .number("paused", queue.isPaused() ? 1 : 0)
            .number("total-added", queue.get(QueueVariable.TOTAL_ADDED))
            .number("total-completed", queue.get(QueueVariable.TOTAL_COMPLETED))
            .number("total-failed", queue.get(QueueVariable.TOTAL_FAILED))
            .number("total-cancelled", queue.get(QueueVariable.TOTAL_CANCELLED))
            .number("unfinished", queue.unfinishedCount())
            .number("groups", queue.groupCount())
            .number("halted-groups", queue.haltedGroupCount())
            .number("schedules", queue.scheduleCount())
            .number("last-event", queue.lastCursor())
            .put("oldest-created-at", optional(queue.oldestCreatedAtMillis()))
            .put("next-created-at", optional(queue.nextCreatedAtMillis()));
    for (QueueSetting setting : QueueSetting.values()) {
      map.limit(setting.label(), queue.get(setting));
    }
    map.writeTo(call.reply());
  }

  private void configure(Call call) {
    Args args = new Args(call, 2);
    Map<QueueSetting, Long> changes = new LinkedHashMap<>();
    while (args.hasMore()) {
      QueueSetting setting = args.choice("setting", QueueSetting.values());
      changes.put(setting, args.setting(setting, setting.label()));
    }
    QueueConfigurer.configure(jobs.openOrCreate(call.db(), call.arg(1)), changes);
    call.reply().ok();
  }

  private void limitGroup(Call call) {
    Args args = new Args(call, 3);
    long concurrency = QueueConfigurer.INHERITED;
    long rateLimit = QueueConfigurer.INHERITED;
    long ratePeriodMillis = QueueConfigurer.INHERITED;
    while (args.hasMore()) {
      if (args.skip("CONCURRENCY")) {
        concurrency = args.setting(QueueSetting.GROUP_CONCURRENCY, "CONCURRENCY");
      } else if (args.skip("RATE-LIMIT")) {
        rateLimit = args.setting(QueueSetting.GROUP_RATE_LIMIT, "RATE-LIMIT");
      } else {
        args.expect("RATE-PERIOD");
        ratePeriodMillis = args.setting(QueueSetting.GROUP_RATE_PERIOD, "RATE-PERIOD");
      }
    }
    QueueConfigurer.limitGroup(
        jobs.openOrCreate(call.db(), call.arg(1)),
        call.arg(2),
        concurrency,
        rateLimit,
        ratePeriodMillis);
    call.reply().ok();
  }

  private void groups(Call call) {
    Page page = Page.parse(new Args(call, 2), Page.DEFAULT_COUNT);
    JobQueue queue = jobs.read(call.db(), call.arg(1));
    page.write(
        call.reply(), queue.groupCount(), rank -> JobReplies.writeGroup(call.reply(), queue, rank));
  }

  private void halted(Call call) {
    Page page = Page.parse(new Args(call, 2), Page.DEFAULT_COUNT);
    JobQueue queue = jobs.read(call.db(), call.arg(1));
    page.write(
        call.reply(),
        QueueQueries.haltCount(queue),
        rank -> JobReplies.writeHalt(call.reply(), queue, rank));
  }

  private void pause(Call call) {
    Args args = new Args(call, 2);
    long untilMillis =
        args.skip("FOR") ? call.nowMillis() + args.millis("FOR", 1) : TimerQueue.NEVER;
    args.expectEnd();
    JobAdmin.pause(jobs.openOrCreate(call.db(), call.arg(1)), untilMillis);
    call.reply().ok();
  }

  private void resume(Call call) {
    OpenQueue open = jobs.open(call.db(), call.arg(1));
    if (open != null) {
      JobAdmin.resume(open);
    }
    call.reply().ok();
  }
}
