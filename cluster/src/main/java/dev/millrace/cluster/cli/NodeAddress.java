package dev.millrace.cluster.cli;

import dev.millrace.cluster.node.NodeSettings;
import io.netty.util.NetUtil;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** A node as an operator names it: {@code HOST:PORT}, and its cluster port after an at sign. */
record NodeAddress(String host, int busPort) {
  static final String LABEL = "HOST:PORT";
  private static final Pattern FORM =
      Pattern.compile("\\[?([\\w.:-]+)]?:(\\d{1,5})(?:@(\\d{1,5}))?");

  static NodeAddress parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (parts.matches()) {
      int busPort =
          parts.group(3) == null
              ? Integer.parseInt(parts.group(2)) + NodeSettings.BUS_OFFSET
              : Integer.parseInt(parts.group(3));
      if (busPort > 0 && busPort <= NodeSettings.MAX_PORT) {
        return new NodeAddress(parts.group(1), busPort);
      }
    }
    throw new TypeConversionException("'" + text + "' is not HOST:PORT or HOST:PORT@CLUSTER_PORT");
  }

  String bus() {
    return NetUtil.toSocketAddressString(host, busPort);
  }
}
