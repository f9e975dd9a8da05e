package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;

import io.netty.handler.codec.http.FullHttpResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The page's own files, from the jar. */
final class Assets {
  private static final String DIRECTORY = "/dev/millrace/server/dashboard/page";
  private static final Pattern PATH = Pattern.compile("/(?:views/)?[a-z-]+\\.(html|js|css|svg)");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

  private Assets() {}

  static FullHttpResponse serve(String requested) {
    Matcher path = PATH.matcher(requested.equals("/") ? "/index.html" : requested);
    try (InputStream file =
        path.matches() ? Assets.class.getResourceAsStream(DIRECTORY + path.group()) : null) {
      if (file == null) {
        throw new HttpError(NOT_FOUND, "There is no such page.");
      }
      return Responses.of(OK, TYPES.get(path.group(1)) + "; charset=utf-8", file.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
