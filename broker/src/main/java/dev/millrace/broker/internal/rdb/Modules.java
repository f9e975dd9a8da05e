package dev.millrace.broker.internal.rdb;

import org.slf4j.LoggerFactory;

/** What Redis's modules leave in an RDB file. */
final class Modules {
  private static final String NAME_DIGITS =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

  // A module's data is a series of items, each after one of these codes.
  private static final int END = 0;
  private static final int SIGNED = 1;
  private static final int UNSIGNED = 2;
  private static final int FLOAT = 3;
  private static final int DOUBLE = 4;
  private static final int STRING = 5;

  private Modules() {}

  /** Reads the start of a module's value, for the error that names its type. */
  static RdbException unsupportedValue(RdbInput in) {
    String name = readName(in);
    return RdbException.unsupported(
        name.equals("vectorset") ? "vector sets" : "the module type " + name);
  }

  /**
   * Passes over data that belongs to no key. Some modules write it even if they were never used.
   */
  static void skipAuxiliaryData(RdbInput in) {
    String name = readName(in);
    for (long code = in.number(); code != END; code = in.number()) {
      if (code == SIGNED || code == UNSIGNED) {
        in.number();
      } else if (code == FLOAT || code == DOUBLE) {
        in.bytes(code == FLOAT ? Float.BYTES : Double.BYTES);
      } else {
        RdbException.check(code == STRING, "the data of the module type " + name + " is damaged");
        in.string();
      }
    }
    LoggerFactory.getLogger(Modules.class)
        .warn(
            "Left out what the module type {} stored outside keys, such as the definitions of"
                + " indexes. Millrace has no modules",
            name);
  }

  /** Reads a module type's id, whose first 54 bits spell its name. */
  private static String readName(RdbInput in) {
    long id = in.number();
    StringBuilder name = new StringBuilder();
    for (int shift = 58; shift >= 10; shift -= 6) {
      name.append(NAME_DIGITS.charAt((int) (id >>> shift) & 0x3F));
    }
    return name.toString();
  }
}
