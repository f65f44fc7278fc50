<?xml version="1.0" encoding="iso-8859-1"?>
<ipm_job_profile>
<task ipm_version="2.0.6" mpi_rank="1" mpi_size="2" stamp_init="1709294400.5" username="tester" allocationname="unknown">
<job nhosts="2" ntasks="2">4711</job>
<host mach_name="aarch64">south</host>
<perf wtime="9.0e+00" mtime="2.0e+00"></perf>
<cmdline realpath="/opt/bin/wave">./wave --steps 40 </cmdline>
<regions n="1">
<region label="ipm_noregion" nexits="1" wtime="8.0e+00">
<hpm><counter name="PAPI_TOT_INS"> 700 </counter></hpm>
<func name="MPI_Recv" count="5" bytes="4.0e+02"> 2.0e+00 </func>
</region>
</regions>
</task>
<task ipm_version="2.0.6" mpi_rank="0" mpi_size="2" stamp_init="1709294400.0" username="tester" allocationname="unknown">
<job nhosts="2" ntasks="2">4711</job>
<host mach_name="aarch64">north</host>
<perf wtime="1.0e+01" mtime="2.0e+00"></perf>
<cmdline realpath="/opt/bin/wave">./wave --steps 40 </cmdline>
<regions n="2">
<region label="solve" nexits="2" wtime="6.0e+00">
<hpm><counter name="PAPI_TOT_INS"> 600 </counter></hpm>
<func name="MPI_Send" count="2" bytes="1.6e+02"> 5.0e-01 </func>
<func name="MPI_Send" count="3" bytes="2.4e+02"> 1.5e+00 </func>
<regions n="1">
<region label="halo" nexits="3" wtime="2.0e+00">
<func name="MPI_Send" count="3" bytes="2.4e+02"> 1.5e+00 </func>
</region>
</regions>
</region>
<region label="ipm_noregion" nexits="1" wtime="3.0e+00">
<hpm><counter name="PAPI_TOT_INS"> 1000 </counter></hpm>
<func name="MPI_Init" count="1" bytes="0.0e+00"> 0.0e+00 </func>
</region>
</regions>
<hash><hent call="MPI_Send" bytes="80" orank="1" count="5">2.0e+00 1.0e-01 9.0e-01</hent></hash>
</task>
</ipm_job_profile>
