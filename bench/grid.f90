! 64 threads descend through a multigrid cycle; then one faults.
module cycles
  use omp_lib
  implicit none
  real(8), pointer, volatile :: nowhere(:) => null()
contains
  recursive subroutine coarsen(fine, level)
    real(8), intent(inout) :: fine(:, :)
    integer, intent(in) :: level
    real(8), allocatable :: coarse(:, :)

    if (level == 0) then
      !$omp barrier
      if (omp_get_thread_num() == 1) then
        call sleep(1)
        nowhere(1) = 1
      end if
      !$omp barrier
      return
    end if
    coarse = fine(::2, ::2)
    call coarsen(coarse, level - 1)
    fine(::2, ::2) = coarse
  end subroutine
end module

program grid
  use cycles
  implicit none
  real(8), allocatable :: field(:, :)

  !$omp parallel num_threads(64) private(field)
  allocate (field(64, 64), source=1d0)
  call coarsen(field, 6)
  !$omp end parallel
end program
