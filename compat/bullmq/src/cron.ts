// Compares the broker's own schedules with cron-parser, which BullMQ evaluates expressions with.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { CronExpressionParser } from "cron-parser";
import { Redis } from "ioredis";
import { connection } from "./fixture.js";

const EXPRESSIONS_PER_ZONE = Number(process.env.CRON_EXPRESSIONS ?? 200);
const TICKS_PER_EXPRESSION = 4;
const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
/** A schedule gives its first tick from START on, if that is in the future. */
const YEAR_2080 = Date.UTC(2080, 0);

/**
 * cron-parser goes wrong where clocks change by more or less than an hour, or not on the hour, and
 * where midnight comes twice. CronModelTest has such zones.
 */
const ZONES = [
  "America/New_York",
  "europe/berlin",
  "Europe/London",
  "Australia/Adelaide",
  "America/Santiago",
  "Asia/Beirut",
  "Asia/Kolkata",
  "utc",
];
const MACROS = "yearly annually monthly weekly weekdays weekends daily hourly minutely secondly";
const MONTHS = ["", ..."jan FEB Mar apr MAY Jun jul AUG Sep oct NOV Dec".split(" ")];
const WEEKDAYS = "sun MON Tue wed THU Fri sat".split(" ");

/** Generates expressions, the same ones for the same seed. */
class Generator {
  private draws = 0;

  constructor(private readonly seed: string) {}

  integer(min: number, max: number): number {
    const hash = createHash("sha256")
      .update(`${this.seed} ${this.draws++}`)
      .digest();
    return min + (hash.readUInt32BE() % (max - min + 1));
  }

  expression(): string {
    if (this.chance(5)) {
      return `@${this.pick(MACROS.split(" "))}`;
    }
    return [
      this.chance(30) ? this.field(20, () => this.item(0, 59)) : "",
      this.field(15, () => this.item(0, 59)),
      this.field(20, () => this.item(0, 23)),
      this.field(65, () => (this.chance(25) ? "L" : this.item(1, 31))),
      this.field(80, () => this.item(1, 12, MONTHS)),
      this.chance(8)
        ? `${this.value(this.integer(0, 7), WEEKDAYS)}#${this.integer(1, 5)}`
        : this.field(65, () => this.weekday()),
    ].join(" ");
  }

  private field(starPercent: number, item: () => string): string {
    if (this.chance(starPercent)) {
      return this.pick(["*", "*", "?"]);
    }
    return Array.from({ length: this.pick([1, 1, 2, 3]) }, item).join(",");
  }

  private weekday(): string {
    return this.chance(25)
      ? `${this.value(this.integer(0, 7), WEEKDAYS)}L`
      : this.item(0, 7, WEEKDAYS);
  }

  private item(min: number, max: number, names: string[] = []): string {
    // Clocks change in the small hours.
    const from = this.integer(min, this.chance(50) ? max : min + 3);
    const first = this.value(from, names);
    const range = `${first}-${this.value(this.integer(from, max), names)}`;
    const step = this.integer(1, this.chance(50) ? 3 : max + 2);
    return this.pick([first, first, range, `${range}/${step}`, `${first}/${step}`, `*/${step}`]);
  }

  private value(value: number, names: string[]): string {
    return (this.chance(50) && names[value]) || String(value);
  }

  private chance(percent: number): boolean {
    return this.integer(1, 100) <= percent;
  }

  private pick<T>(choices: T[]): T {
    return choices[this.integer(0, choices.length - 1)] as T;
  }
}

interface Change {
  millis: number;
  offsetBefore: number;
  offsetAfter: number;
}

/** The changes of a zone's offset, for as long as the rarest expression may wait. */
function changesOf(timeZone: string): Change[] {
  const format = new Intl.DateTimeFormat("sv", {
    timeZone,
    dateStyle: "short",
    timeStyle: "medium",
  });
  const offsetAt = (millis: number) => Date.parse(`${format.format(millis)}Z`) - millis;
  const changes: Change[] = [];
  for (let from = YEAR_2080; from < YEAR_2080 + 50 * 365 * DAY; from += 50 * DAY) {
    const [offsetBefore, offsetAfter] = [offsetAt(from), offsetAt(from + 50 * DAY)];
    if (offsetBefore !== offsetAfter) {
      let millis = from;
      for (const step of [DAY, HOUR, MINUTE]) {
        while (offsetAt(millis + step) === offsetBefore) {
          millis += step;
        }
      }
      changes.push({ millis: millis + MINUTE, offsetBefore, offsetAfter });
    }
  }
  return changes;
}

function parserTick(expression: string, tz: string, afterMillis: number): number {
  return CronExpressionParser.parse(expression, { tz, currentDate: afterMillis }).next().getTime();
}

/** What cron-parser gives, but for the intended differences that docs/jobs.md lists. */
function expectedTick(written: string, zone: string, changes: Change[], from: number): number {
  // In a day field, a step of 1 restricts no more than the star does.
  const expression = written.replaceAll(/(?<= )\*\/1(?= |$)/g, "*");
  const tick = parserTick(expression, zone, from);
  if (CronExpressionParser.parse(expression).fields.hour.values.length === 24) {
    return tick;
  }
  // A local time that is skipped ticks at the end of the gap.
  const gap = changes.find(
    ({ millis, offsetBefore, offsetAfter }) =>
      offsetAfter > offsetBefore &&
      millis > from &&
      millis <= tick &&
      parserTick(expression, "utc", millis + offsetBefore - SECOND) < millis + offsetAfter,
  );
  // A local time does not tick when it comes again, even if the schedule was set in between.
  const overlap = changes.find(
    ({ millis, offsetBefore, offsetAfter }) =>
      millis <= from && tick < millis + offsetBefore - offsetAfter,
  );
  return overlap ? parserTick(expression, zone, overlap.millis + HOUR - 1) : (gap?.millis ?? tick);
}

function isAccepted(expression: string): boolean {
  try {
    return CronExpressionParser.parse(expression, { currentDate: YEAR_2080 }).hasNext();
  } catch {
    return false;
  }
}

for (const zone of ZONES) {
  test(`schedules in ${zone} tick as cron-parser says`, async (context) => {
    const redis = new Redis(connection);
    context.after(() => redis.disconnect());
    const generator = new Generator(zone);
    const changes = changesOf(zone);
    const checks: Promise<string[]>[] = [];
    while (checks.length < EXPRESSIONS_PER_ZONE * TICKS_PER_EXPRESSION) {
      const expression = generator.expression();
      if (!isAccepted(expression)) {
        continue;
      }
      const near = changes[generator.integer(0, 7)]?.millis ?? YEAR_2080;
      let from = near + generator.integer(-7200, 3600) * SECOND;
      for (let i = 0; i < TICKS_PER_EXPRESSION; i++) {
        const expected = expectedTick(expression, zone, changes, from);
        const what = `"${expression}" after ${text(from)} should tick at ${text(expected)}`;
        const timetable = ["CRON", expression, "TZ", zone, "START", from + 1];
        const reply = redis.call("SCHEDULE.SET", "cron", "s", ...timetable, "JOB", "x");
        checks.push(
          reply.then((tick) => (tick === expected ? [] : [`${what}, not ${text(Number(tick))}`])),
        );
        from = expected;
      }
    }
    assert.deepEqual((await Promise.all(checks)).flat(), []);
  });
}

function text(millis: number): string {
  return new Date(millis).toISOString();
}
