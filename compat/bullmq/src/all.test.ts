// One process runs every file, so that the server starts once.
import "./features.js";
import "./version5.js";
import "./cron.js";
import "./board.js";
import "./memory.js";
import "./backlog.js";
import "./clients.js";
import "./crash.js";
import "./migration.js";
import "./following.js";
import "./cluster.js";
