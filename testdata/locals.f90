! Crashes on thread 1 with Fortran's kinds of variables in scope.
module shapes
  implicit none
  type point
    integer :: id
    real(8), allocatable :: weights(:)
  end type
  integer, pointer :: nowhere => null()
contains
  subroutine relax(slice, label, count, explicit)
    real(8), intent(inout) :: slice(:)
    character(*), intent(in) :: label
    integer, intent(in) :: count
    integer, intent(in) :: explicit(count)
    real, allocatable :: unused(:)
    logical, volatile :: is_odd
    complex, volatile :: phase
    is_odd = .true.
    phase = (1.5, -2)
    nowhere = count + len(label) + explicit(2)
    allocate (unused(count))
    slice = sum(unused)
  end subroutine
end module

program locals
  use shapes
  use omp_lib
  implicit none
  real(8), allocatable :: field(:, :)
  type(point) :: origin
  integer :: i, me
  allocate (field(0:2, 4))
  field = reshape([(i * 0.5d0, i=1, 12)], [3, 4])
  origin = point(9, [0.25d0, 0.75d0])
  !$omp parallel num_threads(2) private(me)
  me = omp_get_thread_num()
  if (me == 1) call relax(field(1, :), 'east', origin%id / 3, [7, 8, 9])
  !$omp end parallel
end program
