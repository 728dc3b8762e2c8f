@echo off
rem Runs depthsweep. In a checkout it first builds the jar, if that is missing or older than the sources.
setlocal DisableDelayedExpansion
set "DS_ROOT=%~dp0"
set "DS_JAVA=java"
if defined JAVA_HOME set "DS_JAVA=%JAVA_HOME:"=%\bin\java.exe"

set "DS_VERSION=0"
for /f tokens^=2^ delims^=.-^" %%v in ('call "%DS_JAVA%" -version 2^>^&1 ^| findstr /c:" version "') do set "DS_VERSION=%%v"
if %DS_VERSION% LSS 25 goto no_java

set "DS_JAR=%DS_ROOT%depthsweep.jar"
if not exist "%DS_ROOT%pom.xml" goto run
set "DS_JAR=%DS_ROOT%target\depthsweep.jar"
if not exist "%DS_JAR%" goto build
powershell -NoProfile -Command "$built = (Get-Item -LiteralPath $env:DS_JAR).LastWriteTime; $sources = Get-ChildItem -Recurse -LiteralPath ($env:DS_ROOT + 'src\main'); $sources += Get-Item -LiteralPath ($env:DS_ROOT + 'pom.xml'); exit @($sources.LastWriteTime -gt $built).Count" <nul
if not errorlevel 1 goto run

:build
where /q mvn || goto no_maven
echo Building depthsweep... 1>&2
pushd "%DS_ROOT%"
call mvn -B -q -Dquick -Dmaven.test.skip -Dassembly.skipAssembly package 1>&2
set "DS_STATUS=%ERRORLEVEL%"
popd
if not "%DS_STATUS%"=="0" goto build_failed

:run
rem The client shares the machine with the measured server: one JIT tier, no GC threads and a small initial heap.
rem JVM messages go to stderr, because stdout is reserved for the result.
"%DS_JAVA%" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xms48m -Xmn24m -XX:-UsePerfData -Xlog:disable -XX:+DisplayVMOutputToStderr -Djava.awt.headless=true -jar "%DS_JAR%" %*
exit /b %ERRORLEVEL%

:no_java
echo depthsweep: "%DS_JAVA%" is missing or too old. Install Java 25 or later (a JDK, to build from source), and put it on PATH or in JAVA_HOME. 1>&2
exit /b 2

:no_maven
echo depthsweep: building from source needs Maven. Install Maven 3.10 or later, or use a release archive, which needs no build. 1>&2
exit /b 2

:build_failed
echo depthsweep: the build failed. 1>&2
exit /b 2
