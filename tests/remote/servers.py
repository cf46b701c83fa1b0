"""A real PostgreSQL and MariaDB on loopback, each in a temporary folder. The benchmarks use them too."""

import getpass
import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psutil
import sqlalchemy as sa

from tests.support import free_port

PASSWORD = "hunter2-Zq9"
# Debian keeps PostgreSQL's programs, and a user's sbin, off the PATH.
_PATH = os.pathsep.join(
    [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
)


def program(name):
    return shutil.which(name, path=_PATH)


class Server:
    """Neither server will run as root."""

    user = "nobody" if os.geteuid() == 0 else None

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.options = {"user": self.user, "cwd": folder, "stderr": subprocess.STDOUT}
        (folder / "password").write_text(PASSWORD)
        shutil.chown(folder, self.user or getpass.getuser())
        subprocess.run(self.install_command(), check=True, stdout=subprocess.PIPE, **self.options)

    def url(self, database):
        return f"{self.name}://analyst:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def connect(self, database):
        url = self.url(database).replace("://", f"+{self.driver}://")
        return sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.serve_command(), stdout=log, **self.options)
        for _ in range(1200):
            assert self.process.poll() is None, (self.folder / "log").read_text()
            try:
                return self.connect(self.first_database).close()
            except sa.exc.OperationalError:
                time.sleep(0.1)
        raise TimeoutError(self.name)

    def processes(self):
        own = psutil.Process(self.process.pid)
        return [own, *own.children()]

    def stop(self):
        """At once, as in a power cut."""
        if self.process.poll() is None:
            self.process.send_signal(self.crash)
            self.process.wait()

    def new_database(self):
        name = f"ehr_{uuid.uuid4().hex[:8]}"
        with self.connect(self.first_database) as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        return name


class PostgreSQL(Server):
    name, driver, needs, first_database, crash = "postgresql", "psycopg", "initdb", "postgres", signal.SIGQUIT

    def install_command(self):
        signing_in = ["--username=analyst", "--pwfile=password", "--auth=scram-sha-256"]
        return [program("initdb"), "--no-sync", "--encoding=UTF8", "--locale=C", *signing_in, "data"]

    def serve_command(self):
        # A zone and a style of dates that are neither the project's nor ISO's.
        settings = ["fsync=off", "unix_socket_directories=", "timezone=Asia/Tokyo", "datestyle=SQL,DMY"]
        options = [f"--{setting}" for setting in settings]
        return [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), *options]


class MariaDB(Server):
    name, driver, needs, first_database, crash = "mariadb", "pymysql", "mariadbd", "mysql", signal.SIGKILL

    def _settings(self):
        sizes = ["--innodb-log-file-size=16M", "--innodb-buffer-pool-size=64M"]
        return ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}", *sizes]

    def install_command(self):
        (self.folder / "users.sql").write_text(
            f"GRANT ALL ON *.* TO analyst@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        )
        return [program("mariadb-install-db"), *self._settings(), "--skip-test-db", "--force"]

    def serve_command(self):
        return [
            program("mariadbd"),
            *self._settings(),
            *("--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder}/socket"),
            *("--skip-name-resolve", f"--init-file={self.folder}/users.sql", "--default-time-zone=+09:00"),
        ]


@contextmanager
def started(kind):
    # Another user can't enter pytest's folders.
    with tempfile.TemporaryDirectory() as folder:
        server = kind(Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()
