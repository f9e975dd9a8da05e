package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.journal.StorageFormat;
import java.util.Locale;

/** The numbers of the format: its versions, the types of values, and the other items of a file. */
final class Code {
  static final int VERSION_REDIS_5 = 9;
  static final int VERSION_REDIS_7_0 = 10;
  static final int VERSION_REDIS_7_2 = 11;
  static final int VERSION_REDIS_7_4 = 12;
  static final int VERSION_REDIS_8_6 = 13;
  static final int VERSION_REDIS_8_8 = 14;
  static final int VERSION_VALKEY_9 = 80;

  /** Plus a storage format's version, it gives a number that no other server accepts. */
  private static final int MILLRACE_BASE = 900;

  /** Redis 8.8's format with queues and expiry routes. */
  static final int VERSION_MILLRACE = MILLRACE_BASE + StorageFormat.CURRENT;

  static final int STRING = 0;
  static final int LIST = 1;
  static final int SET = 2;
  static final int ZSET_TEXT_SCORES = 3;
  static final int HASH = 4;
  static final int ZSET = 5;
  static final int MODULE = 7;
  static final int LIST_ZIPLIST = 10;
  static final int SET_INTSET = 11;
  static final int ZSET_ZIPLIST = 12;
  static final int HASH_ZIPLIST = 13;
  static final int LIST_OF_ZIPLISTS = 14;
  static final int STREAM = 15;
  static final int HASH_LISTPACK = 16;
  static final int ZSET_LISTPACK = 17;
  static final int LIST_OF_LISTPACKS = 18;
  static final int STREAM_WITH_HISTORY = 19;
  static final int SET_LISTPACK = 20;
  static final int STREAM_WITH_ACTIVE_TIMES = 21;
  static final int VALKEY_HASH_WITH_DEADLINES = 22;
  static final int HASH_WITH_DEADLINES = 24;
  static final int HASH_LISTPACK_WITH_DEADLINES = 25;
  static final int STREAM_WITH_RECEIPTS = 26;
  static final int STREAM_WITH_RELEASES = 27;
  static final int ARRAY = 28;
  static final int MILLRACE_QUEUE = 200;

  static final int MILLRACE_ROUTE = 201;
  static final int KEY_METADATA = 243;
  static final int SLOT_SIZES = 244;
  static final int FUNCTION = 245;
  static final int MODULE_DATA = 247;
  static final int IDLE_TIME = 248;
  static final int FREQUENCY = 249;
  static final int AUXILIARY = 250;
  static final int TABLE_SIZES = 251;
  static final int DEADLINE_MILLIS = 252;
  static final int DEADLINE_SECONDS = 253;
  static final int SELECT_DATABASE = 254;
  static final int END = 255;

  /** The length of the mark that encloses a file sent by {@code SYNC}. */
  static final int TRANSFER_MARK_BYTES = 40;

  private Code() {}

  static boolean isKnownVersion(int version) {
    return version <= VERSION_REDIS_8_8
        || version == VERSION_VALKEY_9
        || isMillraceVersion(version);
  }

  static boolean isMillraceVersion(int version) {
    return StorageFormat.isReadable(version - MILLRACE_BASE);
  }

  /** The nine characters that begin a file. */
  static String signature(int version) {
    String format = version == VERSION_VALKEY_9 ? "VALKEY%03d" : "REDIS%04d";
    return String.format(Locale.ROOT, isMillraceVersion(version) ? "MILLRC%03d" : format, version);
  }

  /** The oldest version with a type that Millrace writes. */
  static int versionOf(int type) {
    return switch (type) {
      case STREAM_WITH_HISTORY, FUNCTION -> VERSION_REDIS_7_0;
      case STREAM_WITH_ACTIVE_TIMES -> VERSION_REDIS_7_2;
      case HASH_WITH_DEADLINES -> VERSION_REDIS_7_4;
      case STREAM_WITH_RECEIPTS -> VERSION_REDIS_8_6;
      case STREAM_WITH_RELEASES -> VERSION_REDIS_8_8;
      case VALKEY_HASH_WITH_DEADLINES -> VERSION_VALKEY_9;
      case MILLRACE_QUEUE, MILLRACE_ROUTE -> VERSION_MILLRACE;
      default -> VERSION_REDIS_5;
    };
  }
}
